import { expect } from "chai";
import { compareSides } from "../../../lib/commands/qualify/compare.js";
import { retiredSpecs } from "../../../lib/commands/qualify/retired.js";
import type { CaseResult, FailedCheck, Problem, Run } from "../../../lib/model/results.js";
import { inRound } from "../../../lib/model/rounds.js";
import { result, run, target } from "../report/samples.js";

const control = result("control");
const side = (runs: Run[]) => ({ label: "side", runs, gaps: [] });

function said(baseline: Run[], candidate: Run[], retired?: Set<string>): string {
  const { verdict, findings } = compareSides(side(baseline), side(candidate), {
    acceptances: [],
    strict: false,
    retired,
  });
  return [verdict, ...findings.map(({ kind, name, detail }) => `${kind} ${name}: ${detail}`)].join("\n");
}

const ofCases = (before: CaseResult[], after: CaseResult[]): string =>
  said([run([control, ...before])], [run([control, ...after])]);

describe("qualifying two failures by their values", () => {
  const saw = (observed: string, measured?: true): Problem => ({
    message: "it is wrong",
    checks: [{ name: "it", observed, measured }],
  });
  const table: [string, Problem, Problem, string][] = [
    ["another mode", saw("640"), saw("777"), "inconclusive"],
    ["a near mode", saw("640"), saw("644"), "inconclusive"],
    ["a near measurement", saw("18", true), saw("21", true), "qualified"],
    ["a far measurement", saw("18", true), saw("600", true), "inconclusive"],
    [
      "another generated name",
      saw("nodeproof-0a1b2c3d-4/web-x7k2p"),
      saw("nodeproof-99ffee00-7/web-bq9zd"),
      "qualified",
    ],
    ["another address", saw("10.0.0.1"), saw("10.0.0.2"), "inconclusive"],
    ["no checks, and another value", { message: "m", actual: "640" }, { message: "m", actual: "777" }, "inconclusive"],
    ["another value in the message alone", { message: "took 18 s" }, { message: "took 600 s" }, "inconclusive"],
  ];
  for (const [what, was, is, verdict] of table) {
    it(`is ${verdict} with ${what}`, () => {
      const [before, after] = [was, is].map((problem) => [result("a", "failed", { problem })]);
      expect(ofCases(before!, after!).split("\n")[0]).to.equal(verdict);
    });
  }
});

describe("qualifying a race", () => {
  const rounds = (failures: number, all: number): CaseResult[] =>
    Array.from({ length: all }, (_, index) => inRound(result("a", index < failures ? "failed" : "passed"), index + 1));
  const table: [[number, number], [number, number], string][] = [
    [[0, 13], [1, 14], "inconclusive"],
    [[0, 1], [7, 14], "inconclusive"],
    [[0, 13], [6, 14], "rejected"],
    [[4, 13], [6, 14], "qualified"],
    [[1, 40], [20, 40], "rejected"],
  ];
  for (const [before, after, verdict] of table) {
    it(`is ${verdict} after ${before.join(" of ")} and then ${after.join(" of ")} rounds failed`, () => {
      expect(ofCases(rounds(...before), rounds(...after)))
        .to.match(new RegExp(`^${verdict}`))
        .and.include(`${after.join(" of ")} rounds`);
    });
  }
});

describe("qualifying breaches of invariants", () => {
  const breach = (check: Partial<FailedCheck>, rest: Partial<CaseResult> = {}): CaseResult =>
    result("breach", "failed", {
      kind: "invariant",
      problem: { message: "it fell", checks: [{ name: "counts", observed: "it fell", ...check }] },
      metBy: ["control"],
      ...rest,
    });

  it("rejects a new one, also as release 0.1 stored it", () => {
    expect(ofCases([], [breach({ symptom: "fell" })])).to.match(/^rejected\nregression invariant breach/);
    expect(ofCases([], [breach({}, { outcome: "warning", metBy: undefined })])).to.match(/^rejected/);
  });

  it("tells them by symptom and facts", () => {
    const first = breach({ symptom: "fell", facts: { role: "init" } });
    expect(ofCases([first], [breach({ symptom: "fell", facts: { role: "init" }, observed: "x" })])).to.match(
      /^qualified/,
    );
    expect(ofCases([first], [breach({ symptom: "fell", facts: { role: "app" } })])).to.match(/^rejected/);
    expect(ofCases([breach({}, { outcome: "warning" })], [first])).to.match(/^qualified/);
  });

  it("doubts one that only a new spec met", () => {
    expect(ofCases([], [result("new"), breach({}, { metBy: ["new"] })])).to.match(/^inconclusive/);
  });
});

describe("qualifying what only one side ran", () => {
  const titles = () => Promise.resolve(new Map([["kept", "Suite kept"]]));
  const judged = async (id: string, args = ["run"]): Promise<string> => {
    const [before, after] = [[run([control, result(id)], { args })], [run([control])]];
    return said(before, after, await retiredSpecs(side(before), side(after), titles));
  };

  it("lets a retired spec go, but none that the candidate could have run", async () => {
    expect(await judged("gone")).to.match(/^qualified\nremark spec Suite gone: is retired/);
    expect(await judged("kept")).to.match(/^inconclusive/);
    expect(await judged("gone", ["run", "--grep", "more"])).to.match(/^inconclusive/);
    expect(await judged("mine", ["run", "--spec", "built-in", "mine.ts"])).to.match(/^inconclusive/);
  });

  it("takes a new spec only if it passes", () => {
    expect(ofCases([], [result("new")])).to.match(/^qualified\naddition/);
    expect(ofCases([], [result("new", "failed")])).to.match(/^inconclusive/);
  });

  const onNodes = (names: string[], selector: string): Run =>
    run(
      names.map((name) => result("a", "passed", { target: name })),
      {
        args: ["run", "--nodes", selector],
        existingCluster: true,
        targets: names.map((id) =>
          target({ id, node: { name: id, osImage: "Debian", architecture: "amd64", alike: 2 } }),
        ),
      },
    );

  for (const selector of ["a,b", "all", "pool=batch"]) {
    it(`is inconclusive when one of the nodes of --nodes ${selector} is left out`, () => {
      expect(said([onNodes(["a", "b"], selector)], [onNodes(["a"], selector)])).to.match(/^inconclusive.*node b/s);
    });
  }

  it("compares a node with the one that stood for it, and with no other", () => {
    expect(said([onNodes(["a"], "a")], [onNodes(["a", "b"], "a,b")])).to.match(/^qualified/);
    expect(said([onNodes(["a", "b"], "all")], [onNodes(["a", "b", "c"], "all")])).to.match(/^inconclusive.*c: has no/s);
  });

  it("is inconclusive when the candidate's last night ran nothing", () => {
    const idle = run([result("control", "skipped", { skippedFor: "host" })], { startedAt: "2026-02-01T00:00:00Z" });
    expect(said([run([control])], [run([control]), idle])).to.match(/^inconclusive/);
  });
});
