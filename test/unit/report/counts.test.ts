import { expect } from "chai";
import type { Results } from "../../../lib/model/results.js";
import { inRound } from "../../../lib/model/rounds.js";
import { printClosing } from "../../../lib/report/console/closing.js";
import { renderMarkdown } from "../../../lib/report/markdown.js";
import { resultsOf } from "../../../lib/report/store/stored.js";
import { viewOf } from "../../../lib/report/view/view.js";
import { BUG, Capture, fleet, nightly, rejected, result, run, SOFTWARE, target, week } from "./samples.js";

function closing(results: Results): string {
  const output = new Capture();
  printClosing(viewOf(results), "out", output);
  return output.text;
}

describe("the counts of a report", () => {
  const mixed = resultsOf([
    run([
      result("a", "failed", { suite: "Probes" }),
      result("b", "passed", { suite: "Probes" }),
      result("c", "skipped", { suite: "CPU" }),
      result("breach", "warning", { kind: "invariant", suite: "Invariants" }),
      result("boot", "passed", { kind: "step", suite: "Cluster" }),
      result("removal", "error", { kind: "step", suite: "Cluster" }),
    ]),
  ]);

  it("have a line for each suite", () => {
    expect(closing(mixed)).to.include("Suites\n  CPU     1 skipped\n  Probes  1 failed, 1 passed\n\n");
    expect(renderMarkdown(viewOf(mixed))).to.include(
      "| Suite | failed | passed | skipped |\n| --- | --- | --- | --- |\n| CPU |  |  | 1 |\n| Probes | 1 | 1 |  |",
    );
  });

  const rounds = (["passed", "failed", "passed"] as const).map((outcome, index) =>
    inRound(result("a", outcome), index + 1),
  );
  const lastLines: [string, Results, string][] = [
    [
      "keep what is no spec apart",
      mixed,
      "1 failed, 1 passed, 1 skipped (3 specs); invariants: 1 warning; steps: 1 error",
    ],
    ["take the nights together", week(), "(5 specs); invariants: 1 known bug. 2 specs are failing and 1 is flaky."],
    ["take the rounds together", resultsOf([run(rounds)]), "Failed: 1 flaky (1 spec)"],
    [
      "explain a failure that is over",
      resultsOf(nightly(2, (night) => [result("a", night ? "passed" : "failed")])),
      "Failed: 1 passed (1 spec). No spec is failing and 1 failed earlier.",
    ],
    [
      "do not take a skip for the end of a failure",
      resultsOf(nightly(2, (night) => [result("a", night ? "skipped" : "failed")])),
      "Failed: 1 failed (1 spec). 1 spec is failing.",
    ],
    [
      "keep the sides apart",
      rejected(),
      "The baseline: 1 known bug, 2 passed (3 specs)\nThe candidate: 1 failed, 1 known bug, 1 passed (3 specs)",
    ],
    [
      "take the nodes together",
      fleet(),
      "1 failed, 1 known bug, 1 passed (3 specs, by their worst result on 50 nodes)",
    ],
  ];
  for (const [what, results, words] of lastLines) it(what, () => expect(closing(results)).to.include(words));

  it("name a known bug once, with a link, and a fleet by its kinds", () => {
    expect(closing(week()).match(/^known bug: .*/gm)).to.eql([
      `known bug: Suite is known [1.34.3, last on 2026-11-07] ${BUG.link}`,
      `known bug: Invariants breach [1.34.3, last on 2026-11-07] ${BUG.link}`,
    ]);
    expect(closing(fleet()).match(/^(known bug|Kubelet)[^:]*/gm)).to.eql([
      "known bug",
      "Kubelet 1.34.3, amd64 (40 nodes)",
      "Kubelet 1.34.3, arm64 (10 nodes)",
    ]);
    expect(closing(fleet())).to.include("Suite is known [50 of 50 nodes]");
    expect(renderMarkdown(viewOf(rejected())).split(`<${BUG.link}>`)).to.have.length(2);
  });

  it("follow a kubelet through its patches in one column", () => {
    const runs = nightly(3, () => [result("a"), result("boot", "passed", { kind: "step" })]).map((each, night) => ({
      ...each,
      targets: [target({ software: { ...SOFTWARE, kubelet: `1.34.${night}` } })],
    }));
    expect(viewOf(resultsOf(runs)).columns.map(({ name }) => name)).to.eql(["1.34.2"]);
  });
});
