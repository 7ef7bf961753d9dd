import { expect } from "chai";
import type { Outcome } from "../../../lib/model/results.js";
import { Attempts, type AttemptRules } from "../../../lib/runner/schedule/attempts.js";

const BUG = { link: "https://example.test/1", summary: "A metric is lost.", versions: "*", specs: [] };
const BUGS = { race: { ...BUG, intermittent: true }, known: BUG };

type Step = Outcome | keyof typeof BUGS;

/** Makes the attempts that are wanted, for as long as there are steps. */
function play(steps: Step[], rules: Partial<AttemptRules> = {}) {
  const attempts = new Attempts({ retries: 0, excusesKnownBugs: true, ...rules });
  for (const step of steps) {
    const bug = step === "race" || step === "known" ? BUGS[step] : undefined;
    const planned = { kind: "spec", id: "a", target: "t", suite: "S", title: "S a", seconds: 1 } as const;
    const problem = step === "passed" ? undefined : { message: step };
    attempts.all.push({ result: { ...planned, outcome: bug ? "failed" : (step as Outcome), problem }, bug });
    if (!attempts.wantsAnother()) break;
  }
  return { ...attempts.result()!, made: attempts.all.length };
}

describe("the attempts at a spec", () => {
  const CASES: [Step[], number, Outcome, number][] = [
    [["failed", "passed"], 0, "failed", 1],
    [["failed", "passed"], 1, "flaky", 2],
    [["failed", "skipped"], 1, "failed", 2],
    [["failed", "error", "error"], 2, "failed", 3],
    [["error", "skipped"], 1, "error", 2],
    [["failed", "known"], 1, "failed", 2],
    [["known", "passed"], 1, "known-bug", 1],
    [["race", "passed"], 0, "known-bug", 2],
    [["race", "race", "race", "passed"], 0, "known-bug", 4],
    [["race", "race", "race", "race", "passed"], 0, "failed", 4],
    [["race", "skipped"], 0, "failed", 2],
    [["race", "error", "passed"], 0, "failed", 2],
    [["race", "failed", "passed"], 1, "flaky", 3],
  ];
  for (const [steps, retries, outcome, made] of CASES) {
    it(`${steps.join(", ")} with ${retries} retries is ${outcome} after ${made}`, () => {
      expect(play(steps, { retries })).to.include({ outcome, made });
    });
  }

  it("describe the failure, and note what came after it", () => {
    const { problem, notes } = play(["failed", "error"], { retries: 1 });
    expect(problem!.message).to.equal("failed");
    expect(notes).to.eql(["Attempt 2 ended as error: error"]);
  });

  it("say why an intermittent bug is no excuse", () => {
    expect(play(["race", "race", "race", "race"]).problem!.message).to.match(/example\.test\/1.*passed on no rerun/);
    expect(play(["race"]).problem!.message).to.include("the run ended before a rerun");
  });

  it("name the bug that a given kubelet's failure matches, and excuse nothing", () => {
    for (const step of ["race", "known"] as const) {
      const result = play([step, "passed"], { excusesKnownBugs: false });
      expect(result).to.include({ outcome: "failed", made: 1 });
      expect(result.problem!.message).to.include(`matches the known bug ${BUG.link}`);
    }
  });
});
