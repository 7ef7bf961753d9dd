import { expect } from "chai";
import type { Results } from "../../../lib/model/results.js";
import { annotationsOf, workflowCommand } from "../../../lib/report/github/annotations.js";
import { resultsOf } from "../../../lib/report/store/stored.js";
import { viewOf } from "../../../lib/report/view/view.js";
import { result, run } from "./samples.js";

describe("annotations", () => {
  const files = ["a.spec.ts", "my specs (new)/b.spec.ts", "/repo/c.spec.ts"];
  const annotate = (results: Results): string[] =>
    annotationsOf(viewOf(results), (path) => files.find((file) => file === path)).map(
      ({ level, location }) => level + (location ? ` ${location.file}:${location.line}` : ""),
    );
  const problem = (stack: string): object => ({ problem: { message: "a.spec.ts:1: said a pod", stack } });

  const stacks = [
    ["    at Context.<anonymous> (a.spec.ts:7:3)", "a.spec.ts:7"],
    ["    at node_modules/nodeproof/dist/suites/x.js:1:1\n    at async a.spec.ts:9:3", "a.spec.ts:9"],
    ["    at check (my specs (new)/b.spec.ts:2:1)", "my specs (new)/b.spec.ts:2"],
    ["    at my%20specs%20(new)/b.spec.ts:2:1", "my specs (new)/b.spec.ts:2"],
    ["    at async f (file:///repo/c.spec.ts?v=1:4:1)", "/repo/c.spec.ts:4"],
    ["    at gone.ts:1:1", ""],
  ] as const;
  for (const [stack, place] of stacks) {
    it(`place ${JSON.stringify(stack.trim())} at ${place || "no line"}`, () => {
      expect(annotate(resultsOf([run([result("a", "failed", problem(stack))])]))).to.eql([`error ${place}`.trim()]);
    });
  }

  it("are one line each, whatever their text", () => {
    const location = { file: "a,b:c.ts", line: 3 };
    expect(workflowCommand({ level: "error", title: "a::b,\nc", message: "5%0A\r\n::warning::x", location })).to.equal(
      "::error file=a%2Cb%3Ac.ts,line=3,title=a%3A%3Ab%2C c::5%250A%0A::warning::x",
    );
  });

  it("fit GitHub's limit, with those that have a line first", () => {
    const cases = Array.from({ length: 20 }, (_, index) => result(`n${index}`, "failed"));
    const shown = annotate(resultsOf([run([...cases, result("a", "failed", problem(stacks[0][0]))])]));
    expect(shown).to.eql(["error a.spec.ts:7", ...Array<string>(8).fill("error"), "notice"]);
  });

  it("only warn of a failure that has passed since, but give the verdict its error", () => {
    const failed = run([result("a", "failed", problem(stacks[0][0]))], { startedAt: "2026-01-04T02:00:00Z" });
    expect(annotate(resultsOf([failed, run([result("a")])]))).to.eql(["error", "warning a.spec.ts:7"]);
  });

  it("leave out known bugs, and a qualification's baseline", () => {
    expect(annotate(resultsOf([run([result("a", "known-bug"), result("b")])]))).to.eql([]);
    const [before, after] = [run([result("old", "failed")]), run([result("a", "failed", problem(stacks[0][0]))])];
    const qualification = {
      verdict: "rejected" as const,
      baseline: { label: "x", runs: [before.id] },
      candidate: { label: "y", runs: [after.id] },
      findings: [{ kind: "regression" as const, name: "a", detail: "fails", spec: "a" }],
    };
    expect(annotate(resultsOf([before, after], { qualification }))).to.eql(["error a.spec.ts:7"]);
  });
});
