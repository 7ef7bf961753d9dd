import { expect } from "chai";
import { parseExistingOptions } from "../../../lib/cli/options/existing.js";
import { compareSides } from "../../../lib/commands/qualify/compare.js";
import type { KubeEvent, NodeObject, Pod } from "../../../lib/kube/objects.js";
import type { MarkedFate, MarkedPod, NodeState } from "../../../lib/model/marked-pods.js";
import { fateOf } from "../../../lib/providers/existing/marked/find.js";
import { describeQualification } from "../../../lib/report/view/findings.js";
import { result, run } from "../report/samples.js";

const before: NodeState = { uid: "node", bootId: "boot", kubelet: "1.34.0", runtime: "containerd 2.1.9" };
const marked: MarkedPod = {
  ...{ namespace: "nodeproof-marked-0123abcd", name: "service-a", uid: "pod", containerId: "containerd://one" },
  ...{ until: "2026-01-06T00:00:00.000Z", node: "worker", before },
};

const nodeThatIs = (ready: string) =>
  ({ metadata: { uid: "node" }, status: { conditions: [{ type: "Ready", status: ready }] } }) as NodeObject;

function podWith(status: object = {}, container: object = {}, metadata: object = {}): Pod {
  const main = { name: "main", containerID: "containerd://one", state: { running: {} }, ...container };
  return {
    metadata: { uid: "pod", ...metadata },
    status: { phase: "Running", containerStatuses: [main], ...status },
  } as Pod;
}

describe("marked pods", () => {
  const restarted = { containerID: "containerd://two", lastState: { terminated: { reason: "Error", exitCode: 137 } } };
  const fates: [Pod | undefined, MarkedFate["fate"], string?][] = [
    [podWith(), "kept"],
    [podWith({}, restarted), "restarted", "Error with the exit code 137"],
    [podWith({ phase: "Failed", reason: "OutOfcpu", message: "no room" }), "ended", "no room"],
    [podWith({ phase: "Failed", reason: "Evicted", message: "low on memory" }), "evicted", "low on memory"],
    [podWith({ phase: "Failed", reason: "DeadlineExceeded" }), "expired"],
    [podWith({}, {}, { deletionTimestamp: "now" }), "removed"],
    [podWith({}, {}, { uid: "another" }), "removed"],
    [undefined, "removed"],
  ];
  for (const [index, [pod, fate, cause]] of fates.entries()) {
    it(`tells the fate ${fate} (${index})`, () => {
      expect(fateOf(marked, { pod, node: nodeThatIs("True"), events: [] })).to.include({ fate, cause });
    });
  }

  it("gives the kubelet's words while the event is there, and trusts no status on a node that is not Ready", () => {
    const events = [{ reason: "Killing", message: "definition changed" }] as KubeEvent[];
    expect(fateOf(marked, { pod: podWith({}, restarted), node: nodeThatIs("True"), events }).cause).to.equal(
      "definition changed",
    );
    expect(fateOf(marked, { pod: podWith(), node: nodeThatIs("Unknown"), events }).fate).to.equal("unknown");
  });

  const qualify = (found: MarkedFate[]) =>
    compareSides(
      { label: "b", runs: [run([result("a")], { markedPods: { left: [marked] } })], gaps: [] },
      { label: "c", runs: [run([result("a")], { markedPods: { found } })], gaps: [] },
      { acceptances: [], strict: false, both: { untested: "both sides are stored" } },
    );
  const verdicts: [MarkedFate["fate"], Partial<NodeState>, string, isTested: boolean][] = [
    ["kept", { kubelet: "1.34.3" }, "qualified", true],
    ["kept", {}, "qualified", false],
    ["restarted", { kubelet: "1.34.3" }, "rejected", true],
    ["ended", { runtime: "containerd 2.2.0" }, "rejected", true],
    ["restarted", { kubelet: "1.35.0" }, "qualified", true],
    ["restarted", { kubelet: "1.34.3", bootId: "another" }, "qualified", false],
    ["restarted", {}, "inconclusive", false],
    ["evicted", { kubelet: "1.34.3" }, "inconclusive", true],
    ["removed", { kubelet: "1.34.3" }, "qualified", false],
    ["expired", { kubelet: "1.34.3" }, "inconclusive", false],
  ];
  for (const [fate, change, verdict, isTested] of verdicts) {
    it(`is ${verdict} for one that is ${fate} on a node with ${JSON.stringify(change)}`, () => {
      const qualification = qualify([{ ...marked, fate, after: { ...before, ...change } }]);
      expect(qualification.verdict).to.equal(verdict);
      expect(describeQualification(qualification)).to.include("Of 1 marked pod on worker");
      expect(describeQualification(qualification).includes("was not tested")).to.equal(!isTested);
    });
  }

  it("does not judge by the pods of another run", () => {
    const qualification = qualify([
      { ...marked, uid: "other", fate: "restarted", after: { ...before, kubelet: "1.34.3" } },
    ]);
    expect(qualification.verdict).to.equal("qualified");
    expect(qualification.findings.map(({ name }) => name)).to.eql(["marked pods"]);
  });

  it("reads how long they stay", () => {
    const secondsOf = (leavePods: string) =>
      parseExistingOptions({ kubeconfig: "package.json", leavePods })?.leavePodsFor;
    expect(["90m", "1h30m", " 1.5H ", "1h 30m", "30d"].map(secondsOf)).to.eql([5400, 5400, 5400, 5400, 2_592_000]);
    for (const text of ["", "12", "0m", "-1h", "31d", "soon", "1w"])
      expect(() => secondsOf(text), text).to.throw("1m to 30d");
    expect(() => parseExistingOptions({ leavePods: "1h" })).to.throw("--leave-pods is for an existing cluster");
  });
});
