import { expect } from "chai";
import type { CaseResult } from "../../../lib/model/results.js";
import { KubernetesVersion } from "../../../lib/model/version.js";
import { fieldsHidingConfigz, replacingThresholds, withoutOverrides } from "../../../lib/config/overrides.js";
import { parseCommandLine, type Observation } from "../../../lib/commands/verify/proof.js";
import { check, CLUSTER, fields, flags, KUBELET, node } from "./support.js";

const version = KubernetesVersion.of("1.34.3");

function seenOnWorker(seen: Partial<Observation>): Map<string, Observation> {
  const nothing = {
    version,
    effective: {},
    file: {},
    flags: new Map(),
    labels: {},
    overrides: new Map(),
    artifacts: [],
  };
  return new Map([["worker", { ...nothing, ...seen }]]);
}

function resultOf(text: string, seen: Partial<Observation>): CaseResult {
  return check(text)
    .cases.results(seenOnWorker(seen), "not seen")
    .find(({ suite }) => suite === "worker")!;
}

describe("the comparison of a setting with what a node shows", () => {
  const asksForPods = `${KUBELET}maxPods: 61`;
  const withWorker = (patch: string): string => `${CLUSTER}nodes:\n${node("control-plane")}${node("worker", patch)}`;

  it("does not believe /configz in a cgroup driver that the runtime does not have", () => {
    const outcomeBeside = (runtimeDriver: string) =>
      resultOf(`${KUBELET}cgroupDriver: cgroupfs`, { effective: { cgroupDriver: "cgroupfs" }, runtimeDriver }).outcome;

    expect(["cgroupfs", "systemd"].map(outcomeBeside)).to.eql(["passed", "failed"]);
  });

  it("blames a flag, then kubeadm, then the kubelet", () => {
    const [effective, file] = [{ maxPods: 9 }, { maxPods: 61 }];
    const commandLine = parseCommandLine("/usr/bin/kubelet\n--max-pods=8\n--max_pods=9");
    expect(resultOf(asksForPods, { effective, file, flags: commandLine }).problem!.message).to.include("--max-pods=9");
    expect(resultOf(asksForPods, { effective, file: effective }).problem!.message).to.include("kubeadm wrote 9");
    expect(resultOf(asksForPods, { effective, file }).problem).to.include({ expected: "61", actual: "9" });
  });

  it("skips an overridden setting only when it differs", () => {
    const overrides = new Map([["maxPods", "a reason"]]);
    expect(resultOf(asksForPods, { effective: { maxPods: 9 }, overrides }).outcome).to.equal("skipped");
    expect(resultOf(asksForPods, { effective: { maxPods: 61 }, overrides }).outcome).to.equal("passed");
  });

  it("lets a live value overrule a predicted obstacle, but never a mistake in the file", () => {
    expect(resultOf(withWorker(fields("maxPods: 110")), { effective: { maxPods: 110 } }).outcome).to.equal("passed");
    expect(resultOf(`${KUBELET}failSwapon: false`, {}).outcome).to.equal("failed");
  });

  it("holds a flag to both the command line and /configz", () => {
    const text = withWorker(flags("Join", "eviction-hard: memory.available<1Gi"));
    const commandLine = parseCommandLine("--eviction-hard=memory.available<1Gi");
    const effective = { evictionHard: { "memory.available": "1024Mi" } };
    expect(resultOf(text, { flags: commandLine, effective }).outcome).to.equal("passed");
    expect(resultOf(text, { flags: commandLine }).outcome).to.equal("failed");
    expect(resultOf(text, { effective }).outcome).to.equal("failed");
  });

  it("keeps the headers of staticPodURL out of the reports", () => {
    const { cases } = check(`${KUBELET}staticPodURLHeader: {X-Key: [sesame]}`);
    const seen = seenOnWorker({ effective: { staticPodURLHeader: { "X-Key": ["sesame"] } } });
    expect(JSON.stringify([cases.results(seen), cases.tables(seen)]))
      .to.include("X-Key")
      .and.not.include("sesame");
  });
});

describe("the change that a kubelet is given", () => {
  it("leaves out what would hide /configz", () => {
    const change = { enableServer: false, address: "127.0.0.1", maxPods: 9, clusterDNS: null };
    expect(withoutOverrides(change, fieldsHidingConfigz(change))).to.deep.equal({ maxPods: 9, clusterDNS: null });
  });

  it("replaces kind's thresholds whole", () => {
    const change = replacingThresholds({ evictionHard: { a: "1" } }, { evictionHard: { a: "0%", b: "0%" } });
    expect(change).to.deep.equal({ evictionHard: { a: "1", b: null } });
  });
});
