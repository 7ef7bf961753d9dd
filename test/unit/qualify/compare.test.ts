import { expect } from "chai";
import type { Qualification } from "../../../lib/model/qualification.js";
import type { CaseResult, Outcome, Run, Surface } from "../../../lib/model/results.js";
import { compareSides, type Rules } from "../../../lib/commands/qualify/compare.js";
import { result, run, surface } from "../report/samples.js";

function compare(baseline: Run[], candidate: Run[], rules: Partial<Rules> = {}, gaps: string[] = []): Qualification {
  return compareSides(
    { label: "b", runs: baseline, gaps: [] },
    { label: "c", runs: candidate, gaps },
    { acceptances: [], strict: false, ...rules },
  );
}

function digest({ verdict, findings }: Qualification): string[] {
  return [verdict, ...findings.map(({ kind, name, accepted }) => `${accepted ? "accepted" : kind} ${name}`)];
}

const runs = (...outcomes: Outcome[]): Run[] =>
  outcomes.map((outcome) => run([result("a", outcome), result("control")]));

describe("qualifying by outcomes", () => {
  const table: [Outcome[], Outcome[], string[]][] = [
    [["passed"], ["passed"], ["qualified"]],
    [["passed"], ["failed"], ["rejected", "regression spec Suite a"]],
    [["passed"], ["known-bug"], ["rejected", "regression spec Suite a"]],
    [["flaky"], ["failed"], ["rejected", "regression spec Suite a"]],
    [["passed"], ["failed", "failed"], ["rejected", "regression spec Suite a"]],
    [["passed"], ["failed", "passed"], ["inconclusive", "doubt spec Suite a"]],
    [
      ["failed", "passed"],
      ["failed", "passed"],
      ["qualified", "unstable spec Suite a"],
    ],
    [["failed", "passed"], ["failed"], ["inconclusive", "doubt spec Suite a"]],
    [["passed"], ["failed", "error"], ["inconclusive", "doubt candidate error", "doubt spec Suite a"]],
    [["known-bug"], ["passed"], ["qualified", "fix spec Suite a"]],
    [["failed"], ["known-bug"], ["qualified", "failing spec Suite a"]],
    [["passed"], ["skipped"], ["inconclusive", "doubt spec Suite a"]],
    [["skipped"], ["passed"], ["qualified", "addition spec Suite a"]],
    [["skipped"], ["skipped"], ["qualified"]],
    [["skipped"], ["failed"], ["inconclusive", "doubt spec Suite a"]],
    [["skipped"], ["known-bug"], ["qualified", "failing spec Suite a"]],
    [["passed"], ["error"], ["inconclusive", "doubt candidate error"]],
    [["error"], ["passed"], ["inconclusive", "doubt baseline error"]],
  ];
  for (const [before, after, expected] of table) {
    it(`${before.join(", ")} to ${after.join(", ")} is ${expected[0]}`, () => {
      expect(digest(compare(runs(...before), runs(...after)))).to.eql(expected);
    });
  }

  it("rejects a newly unstable spec under --strict only, however the runs were made", () => {
    const strictRun = [run([result("a", "flaky"), result("control")], { strict: true })];
    expect(compare(runs("passed"), strictRun).verdict).to.equal("inconclusive");
    expect(compare(runs("passed"), runs("flaky"), { strict: true }).verdict).to.equal("rejected");
  });

  it("rejects a candidate whose kubelet does not start", () => {
    const dead = run([result("boot", "failed", { kind: "step" }), result("a", "error"), result("control", "error")]);
    expect(compare(runs("passed"), [dead]).verdict).to.equal("rejected");
    expect(compare([dead], runs("passed")).verdict).to.equal("inconclusive");
  });

  const changed = (rest: Partial<Run>): Run[] => [{ ...runs("passed")[0]!, ...rest }];
  const doubts: [string, Run[], string][] = [
    ["an interrupted run", changed({ interruptedBy: "SIGINT" }), "candidate run"],
    ["a killed run", changed({ finishedAt: undefined }), "candidate run"],
    ["no surface", changed({ targets: [{ id: "1.34.3", version: "1.34.3" }] }), "candidate surface"],
    ["other suites", [run([result("a")])], "spec Suite control"],
    ["no run", [], "kubelets"],
  ];
  for (const [what, candidate, name] of doubts) {
    it(`is inconclusive with ${what}`, () => {
      expect(digest(compare(runs("passed"), candidate))).to.include.members(["inconclusive", `doubt ${name}`]);
    });
  }

  it("is inconclusive when no spec ran on either side", () => {
    const idle = (): Run[] => [run([result("a", "skipped", { skippedFor: "host" })])];
    expect(compare(idle(), idle()).verdict).to.equal("inconclusive");
  });

  it("lets a regression outrank a missing shard, but not another cgroup version", () => {
    expect(compare(runs("passed"), runs("passed"), {}, ["gap"]).verdict).to.equal("inconclusive");
    expect(compare(runs("passed"), runs("failed"), {}, ["gap"]).verdict).to.equal("rejected");
    expect(compare(changed({ host: { cgroupVersion: 1, cpus: 2, engine: "e" } }), runs("failed")).verdict).to.equal(
      "inconclusive",
    );
  });

  it("pairs the kubelets of runs that hold several", () => {
    const on = (target: string, id: string, outcome: Outcome = "passed"): CaseResult => result(id, outcome, { target });
    const baseline = [run([on("1.21.2", "old"), on("1.33.4", "new")])];
    const both = compare(baseline, [run([on("1.34.0", "new", "failed"), on("1.21.0", "old")])]);
    expect(digest(both)).to.eql(["rejected", "regression spec Suite new"]);
    expect(both.findings[0]?.detail).to.include("1.33.4 to 1.34.0");
    const newest = run([on("1.34.0", "new"), { ...on("1.34.0", "old", "skipped"), skippedFor: "version" }]);
    expect(digest(compare(baseline, [newest]))).to.eql(["qualified", "remark baseline 1.21.2"]);
  });
});

describe("qualifying by surfaces", () => {
  const exposing = (rest: Partial<Surface>): Run[] => [
    run([result("a")], { targets: [{ id: "1.34.3", version: "1.34.3", surface: surface(rest) }] }),
  ];
  const family = (type: string, labels: string[], deprecated = false): Partial<Surface> => ({
    metrics: { "/metrics": { kubelet_a: { type, labels, deprecated } } },
  });
  const table: [string, Partial<Surface>, Partial<Surface>, string[]][] = [
    ["a lost family", {}, { metrics: { "/metrics": {} } }, ["rejected", "loss metric /metrics kubelet_a"]],
    ["a lost endpoint", {}, { metrics: {} }, ["rejected", "loss metric /metrics kubelet_a"]],
    ["a changed type", {}, family("counter", ["pod"]), ["rejected", "loss metric /metrics kubelet_a"]],
    [
      "a renamed label",
      {},
      family("gauge", ["name"]),
      ["rejected", "loss label /metrics kubelet_a pod", "addition label /metrics kubelet_a name"],
    ],
    ["a deprecation", {}, family("gauge", ["pod"], true), ["qualified", "deprecation metric /metrics kubelet_a"]],
    [
      "a removal after deprecation",
      family("gauge", [], true),
      { metrics: {} },
      ["qualified", "retired metric /metrics kubelet_a"],
    ],
    ["a new family", { metrics: {} }, {}, ["qualified", "addition metric /metrics kubelet_a"]],
    ["a lost object", {}, { summary: { node: "object" } }, ["rejected", "loss field node.cpu"]],
    [
      "a field of another type",
      {},
      { summary: { ...surface().summary, "node.cpu.usageNanoCores": "string" } },
      ["rejected", "loss field node.cpu.usageNanoCores"],
    ],
    [
      "changed defaults",
      {},
      { config: { other: [1] } },
      ["qualified", "default config maxPods", "default config other"],
    ],
  ];
  for (const [what, before, after, expected] of table) {
    it(`finds ${what}`, () => expect(digest(compare(exposing(before), exposing(after)))).to.eql(expected));
  }

  it("misses a family that waits for a request only if the candidate was asked", () => {
    const checked = {
      metrics: { "/slis": { kubernetes_healthcheck: { type: "gauge", labels: [], deprecated: false } } },
    };
    expect(digest(compare(exposing(checked), exposing({ metrics: {} })))).to.eql(["qualified"]);
    expect(compare(exposing(checked), exposing({ metrics: {}, asked: ["/healthz"] })).verdict).to.equal("rejected");
  });

  it("does not miss a gauge that may only have gained a label, and so has no series yet", () => {
    const gauge = { type: "gauge", labels: [], deprecated: false };
    const before = { metrics: { "/metrics": { volume_manager_selinux_container_errors_total: gauge } } };
    expect(digest(compare(exposing(before), exposing({ metrics: { "/metrics": {} } })))).to.eql(["qualified"]);
  });

  it("accepts only the changes that are named, and remarks on an entry that is not needed", () => {
    const acceptances = ["metric /metrics kubelet_*", "field node"].map((change) => ({ change, reason: "fine" }));
    const lossOf = (rest: Partial<Surface>): string[] => digest(compare(exposing({}), exposing(rest), { acceptances }));
    expect(lossOf({ metrics: {} })).to.eql(["qualified", "accepted metric /metrics kubelet_a", "remark field node"]);
    expect(lossOf({ metrics: {}, summary: { node: "object" } })[0]).to.equal("rejected");
  });
});
