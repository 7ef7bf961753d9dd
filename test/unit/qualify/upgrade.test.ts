import { expect } from "chai";
import { skewObstacle } from "../../../lib/commands/qualify/both-sides.js";
import { compareSides, type Rules } from "../../../lib/commands/qualify/compare.js";
import type { Qualification } from "../../../lib/model/qualification.js";
import type { CaseResult, Outcome, Run } from "../../../lib/model/results.js";
import type { Restart } from "../../../lib/model/sides.js";
import { KubernetesVersion } from "../../../lib/model/version.js";
import { junitFiles } from "../../../lib/report/junit.js";
import { resultsOf } from "../../../lib/report/store/stored.js";
import { describeQualification } from "../../../lib/report/view/findings.js";
import { result, run } from "../report/samples.js";

const changed = (pod: string, container: string): Restart => ({
  pod,
  container,
  cause: `Container ${container} definition changed, will be restarted`,
});

function handover(outcome: Outcome, restarts: Restart[] = [], rest: Partial<CaseResult> = {}): CaseResult {
  const takeovers = [
    { by: "candidate" as const, running: 5, restarts },
    { by: "baseline" as const, running: 6, restarts: [] },
  ];
  return result("in place", outcome, { takeovers, suite: "Upgrade", ...rest });
}

function withBoth(cases: CaseResult[], from = "1.34.0"): Run {
  const sides = { baseline: { label: from, version: from }, candidate: { label: "1.34.3", version: "1.34.3" } };
  return run(cases, { targets: [{ id: "1.34.3", version: "1.34.3", sides }] });
}

function compare(both: Rules["both"], alone = [result("a")], rules: Partial<Rules> = {}): Qualification {
  const side = (label: string) => ({ label, runs: [run(alone)], gaps: [] });
  return compareSides(side("b"), side("c"), { acceptances: [], strict: false, both, ...rules });
}

const digest = ({ verdict, findings }: Qualification) => [verdict, ...findings.map(({ kind }) => kind)];

const breach = (symptom: string) =>
  result(symptom, "failed", {
    kind: "invariant",
    problem: { message: "broken", checks: [{ name: "phase", observed: symptom, symptom }] },
  });

describe("qualifying the upgrade itself", () => {
  const table: [Outcome[], string[]][] = [
    [["passed"], ["qualified"]],
    [
      ["failed", "failed"],
      ["rejected", "regression"],
    ],
    [
      ["failed", "passed"],
      ["inconclusive", "doubt"],
    ],
    [
      ["failed", "error"],
      ["inconclusive", "doubt", "doubt"],
    ],
    [["error"], ["inconclusive", "doubt"]],
    [["skipped"], ["qualified", "remark"]],
    [[], ["inconclusive", "doubt"]],
  ];
  for (const [outcomes, expected] of table) {
    it(`is ${expected[0]} after ${outcomes.join(" and ") || "no run"}`, () => {
      expect(digest(compare({ runs: outcomes.map((outcome) => withBoth([handover(outcome)])) }))).to.eql(expected);
    });
  }

  it("lets the user accept a failure", () => {
    const acceptances = [{ change: "spec * in place", reason: "we drain" }];
    expect(compare({ runs: [withBoth([handover("failed")])] }, undefined, { acceptances }).verdict).to.equal(
      "qualified",
    );
  });

  it("needs a spec that passed, which may be one with both sides", () => {
    expect(compare({ runs: [withBoth([handover("passed")])] }, []).verdict).to.equal("qualified");
    expect(compare({ runs: [withBoth([handover("skipped")])] }, []).verdict).to.equal("inconclusive");
    expect(compare({ untested: "too far apart" }, []).verdict).to.equal("inconclusive");
  });

  it("rejects a breach that only the upgrade shows, and not one that the sides have alone", () => {
    const runs = [withBoth([handover("passed"), breach("reverted")])];
    expect(digest(compare({ runs }))).to.eql(["rejected", "regression"]);
    expect(digest(compare({ runs }, [result("a"), breach("reverted")]))).to.eql(["qualified", "failing"]);
    expect(digest(compare({ runs: [...runs, withBoth([handover("passed")])] }))).to.eql(["inconclusive", "doubt"]);
  });

  it("only reports a breach between minors, unless the node was drained", () => {
    const metIn = (id: string) => [handover("passed"), result("drained"), { ...breach("reverted"), metBy: [id] }];
    expect(digest(compare({ runs: [withBoth(metIn("in place"), "1.33.4")] }))).to.eql(["qualified", "remark"]);
    expect(digest(compare({ runs: [withBoth(metIn("drained"), "1.33.4")] }))).to.eql(["rejected", "regression"]);
    expect(digest(compare({ runs: [withBoth(metIn("in place"))] }))).to.eql(["rejected", "regression"]);
  });

  it("says first which containers restart between minors, in the kubelet's words, in JUnit too", () => {
    const restarts = [changed("web", "main"), changed("web", "sidecar"), { pod: "job", container: "main" }];
    const qualification = compare({ runs: [withBoth([handover("passed", restarts)], "1.33.4")] });
    const words =
      'restarts 3 of 5 running containers: for web/main, web/sidecar the kubelet says "Container main definition changed, will be restarted", and for job/main the kubelet gives no cause.';

    expect(qualification.verdict).to.equal("qualified");
    expect(describeQualification(qualification)).to.include(words).and.include("The rollback restarts none of 6.");
    expect(describeQualification(qualification)).to.include("must be drained");
    expect([...[...junitFiles(resultsOf([], { qualification }))][0]![1]].join("")).to.include("restarts 3 of 5");
  });

  it("counts the containers of a spec that ran twice once", () => {
    const runs = [withBoth([handover("failed", [changed("web", "main")])]), withBoth([handover("passed")])];
    expect(describeQualification(compare({ runs })))
      .to.include("restarts 1 of 5")
      .and.not.include("drained");
  });

  it("says that it was not tested when no pod was handed over", () => {
    expect(describeQualification(compare({ runs: [withBoth([result("cost")])] }))).to.include("was not tested");
  });

  for (const [kubelet, controlPlane, isAllowed] of [
    ["1.34.3", "1.34.0", true],
    ["1.31.4", "1.34.3", true],
    ["1.30.3", "1.34.3", false],
    ["1.23.6", "1.25.3", true],
    ["1.22.4", "1.25.3", false],
    ["1.35.0-alpha.1", "1.34.3", false],
  ] as const) {
    it(`${isAllowed ? "runs" : "does not run"} a kubelet of ${kubelet} under ${controlPlane}`, () => {
      const obstacle = skewObstacle(KubernetesVersion.of(kubelet), KubernetesVersion.of(controlPlane));
      expect(obstacle === undefined).to.equal(isAllowed);
    });
  }
});
