import { expect } from "chai";
import type { Qualification } from "../../../lib/model/qualification.js";
import type { CaseResult, Outcome, Run } from "../../../lib/model/results.js";
import { compareSides } from "../../../lib/commands/qualify/compare.js";
import { readKnownBugs } from "../../../lib/runner/schedule/known-bugs.js";
import { OTHER_BUILDS, result, run, SOFTWARE, surface, target } from "../report/samples.js";

function compare(baseline: Run[], candidate: Run[], ...accepted: string[]): Qualification {
  const acceptances = accepted.map((change) => ({ change, reason: "fine" }));
  const side = (runs: Run[]) => ({ label: "side", runs, gaps: [] });
  return compareSides(side(baseline), side(candidate), { acceptances, strict: false });
}

function said(...args: Parameters<typeof compare>): string {
  const { verdict, findings } = compare(...args);
  return [verdict, ...findings.map(({ kind, name, detail }) => `${kind} ${name}: ${detail}`)].join("\n");
}

const control = result("control");
const good = (rest: Partial<Run> = {}): Run => run([control], { targets: [target()], ...rest });

describe("qualifying a spec that fails on both sides", () => {
  const failure = (outcome: Outcome, message: string, link?: string, checks?: string[]): CaseResult =>
    result("a", outcome, {
      problem: { message, checks: checks?.map((name) => ({ name, observed: "missing" })) },
      knownBug: link === undefined ? undefined : { link, summary: "s" },
    });
  const [LOST, LOST_LATER, OTHER] = ["waited 25 s: x is missing", "waited 31.5 s: x is missing", "the pod never ran"];
  const known = failure("known-bug", LOST, "bug/1");
  const named = failure("known-bug", LOST, "bug/1", ["x"]);
  const table: [string, CaseResult, CaseResult, Qualification["verdict"]][] = [
    ["the same known bug", known, failure("known-bug", LOST_LATER, "bug/1"), "qualified"],
    ["the same known bug in a later release's words", known, failure("known-bug", "no x", "bug/1", ["x"]), "qualified"],
    ["a known bug, then another failure", known, failure("failed", OTHER), "rejected"],
    ["a known bug, then another known bug", known, failure("known-bug", LOST, "bug/2"), "rejected"],
    ["a known bug, then a further breach", named, failure("failed", LOST, undefined, ["x", "y"]), "rejected"],
    ["a further breach under the same label", known, failure("known-bug", `${LOST}; y too`, "bug/1"), "inconclusive"],
    ["a known bug that has outlived its entry", known, failure("failed", LOST_LATER), "inconclusive"],
    ["the same failure", failure("failed", LOST), failure("failed", LOST_LATER), "qualified"],
    ["two different failures", failure("failed", LOST), failure("failed", OTHER), "inconclusive"],
  ];
  for (const [what, before, after, verdict] of table) {
    it(`is ${verdict} with ${what}`, () => {
      expect(compare([run([control, before])], [run([control, after])]).verdict).to.equal(verdict);
    });
  }

  it("knows that the catalogue relabels nothing under --kubelet", () => {
    const own = (message: string, checks?: string[]): Run[] => [
      run([control, failure("failed", message, undefined, checks)], {
        targets: [target({ kubelet: { file: "/k", sha256: "ab" } })],
      }),
    ];
    expect(compare([run([control, known])], own(LOST_LATER)).verdict).to.equal("qualified");
    expect(compare([run([control, known])], own(OTHER)).verdict).to.equal("rejected");
    expect(compare([run([control, named])], own(`${LOST}\nA remark.`, ["x"])).verdict).to.equal("qualified");
    expect(compare([run([control, known])], own("no x", ["x"])).verdict).to.equal("inconclusive");

    const race = failure("known-bug", LOST, readKnownBugs().find(({ intermittent }) => intermittent)!.link);
    expect(compare([run([control, race])], own(LOST)).verdict).to.equal("inconclusive");
  });

  it("doubts another failure that its rerun did not confirm", () => {
    for (const again of [known, result("a", "skipped", { skippedFor: "host" })]) {
      const candidate = [run([control, failure("failed", OTHER)]), run([again])];
      expect(compare([run([control, known])], candidate).verdict).to.equal("inconclusive");
    }
  });
});

describe("qualifying without proof", () => {
  const on = (target: string, outcome: Outcome = "passed", rest = {}) => result("a", outcome, { target, ...rest });

  for (const [outcome, skippedFor] of [
    ["failed"],
    ["known-bug"],
    ["skipped", "version"],
    ["skipped", "host"],
  ] as const) {
    it(`is inconclusive when every spec is ${outcome} ${skippedFor ?? ""}`, () => {
      const side = (): Run[] => [run([on("1.34.3", outcome, { skippedFor })])];
      expect(said(side(), side())).to.match(/^inconclusive.*doubt candidate specs/s);
    });
  }

  it("needs a pass on each kubelet, which no acceptance replaces", () => {
    const side = (): Run[] => [run([on("1.33.4"), on("1.34.3", "failed")])];
    expect(said(side(), side())).to.match(/^inconclusive.*none of them passed on 1\.34\.3/s);
    expect(said([run([on("1.34.3")])], [run([on("1.34.3", "failed")])], "spec *")).to.match(/^inconclusive/);
  });

  it("is inconclusive when the baseline exposed nothing that could be lost", () => {
    const empty = good({ targets: [target({ surface: surface({ metrics: {}, summary: {} }) })] });
    expect(said([empty], [good()])).to.match(/^inconclusive.*baseline surface/s);
  });

  it("is inconclusive when a run is on both sides", () => {
    const one = good();
    expect(said([one], [one])).to.match(/^inconclusive.*compared with itself/s);
    expect(said([one], [good(), one])).to.match(/^inconclusive/);
  });

  it("needs a counterpart for the baseline's newest kubelet", () => {
    const baseline = [run([on("1.9.0"), on("1.33.4"), on("1.34.3")])];
    expect(said(baseline, [run([on("1.33.5")])])).to.match(/^inconclusive.*doubt baseline 1\.34\.3/s);
    expect(said(baseline, [run([on("1.35.0")])])).to.match(/^qualified/);
  });

  for (const [trait, other] of OTHER_BUILDS) {
    it(`doubts a candidate whose runs differ in their ${trait}, and remarks on such a baseline`, () => {
      expect(said([good()], [good(), good(other)]))
        .to.match(/^inconclusive/)
        .and.include(`builds: the ${trait}`);
      expect(said([good(), good(other)], [good()])).to.match(/^qualified\nremark baseline builds/);
    });
  }

  it("takes a candidate whose runners each built the image from packages", () => {
    expect(said([good()], [good(), good({ targets: [target({ imageDigest: "sha256:two" })] })])).to.equal("qualified");
  });

  it("does not take a failure on one cgroup version for a flake", () => {
    const side = (onV1: Outcome): Run[] => [
      run([on("1.34.3")]),
      run([on("1.34.3", onV1)], { host: { cgroupVersion: 1, cpus: 2, engine: "e" } }),
    ];
    expect(said(side("passed"), side("failed"))).to.match(/^inconclusive.*both cgroup versions/s);
  });
});

describe("how the sides differ", () => {
  const rows = (baseline: Run, candidate: Run): string[] =>
    compare([baseline], [candidate]).differences!.map((row) => `${row.what}: ${row.baseline} > ${row.candidate}`);

  it("is empty for two runs of one set-up", () => expect(rows(good(), good())).to.eql([]));

  it("names each difference, and none changes the verdict", () => {
    const software = { ...SOFTWARE, kubelet: "1.34.0", kernel: "5.15", cgroupDriver: "cgroupfs" };
    const other = good({ args: ["run", "--real-time"], configs: { kind: "ab" }, targets: [target({ software })] });
    expect(rows(good(), other)).to.eql([
      "kubelet: 1.34.3 > 1.34.0",
      "kernel: 6.12.4 > 5.15",
      "cgroup driver: systemd > cgroupfs",
      "kind config: none > settings ab",
      "clocks: fast > real time",
    ]);
    expect(compare([good()], [other]).verdict).to.equal("qualified");
  });

  it("says what it can of results that predate these records", () => {
    const targets = [target({ software: undefined, surface: surface({ config: { cgroupDriver: "systemd" } }) })];
    expect(rows(good({ args: ["run", "--kubelet-config", "k.yaml"], targets }), good())).to.eql([
      "runtime: not recorded > containerd 2.1.9",
      "OCI runtime: not recorded > runc 1.3.6",
      "kernel: not recorded > 6.12.4",
      "kubelet config: k.yaml (its settings were not recorded) > none",
    ]);
  });
});
