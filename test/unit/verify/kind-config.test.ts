import { expect } from "chai";
import { check, CLUSTER, fields, flags, KUBELET, node, patches } from "./support.js";

const nodes = (...list: string[]): string => `nodes:\n${list.join("")}`;
const [controlPlane, worker] = [node("control-plane"), node("worker")];
const jsonPatch = (header: string, operations: string, indent = ""): string =>
  `${indent}kubeadmConfigPatchesJSON6902:\n${indent}- {${header}, patch: '${operations}'}\n`;
const ofKubelet = "kind: KubeletConfiguration";
const addMaxPods = "[{op: add, path: /maxPods, value: 61}]";

function titles(text: string, apply = false): string[] {
  return check(CLUSTER + text, { apply }).failed.map(({ title }) => title);
}

function onlyFinding(text: string, version?: string): string {
  const { diagnostics } = check(CLUSTER + text, { version });
  expect(diagnostics).to.have.lengthOf(1);
  return diagnostics[0]!;
}

describe("the offline checks of a kind config", () => {
  const sound = {
    "no nodes": "",
    "a cluster-wide patch": patches("", fields("maxPods: 61")) + nodes(controlPlane, worker),
    "the only node's own patch": nodes(node("control-plane", fields("maxPods: 61"))),
    "the same patch on every node": nodes(
      ...["control-plane", "worker"].map((role) => node(role, fields("maxPods: 61"))),
    ),
    "flags for each role": nodes(
      node("control-plane", flags("Init", "node-labels: a=b")),
      node("worker", flags("Join", "v: '4'")),
    ),
    "a flag that agrees with its field": patches(
      "",
      fields("syncFrequency: 90s"),
      flags("Init", "sync-frequency: 1m30s"),
    ),
    "a gate by flag beside another in the file": `featureGates: {NodeLogQuery: true}\n${patches("", flags("Init", "feature-gates: MemoryQoS=true"))}`,
    "a reservation by flag": patches("", fields("cpuManagerPolicy: static"), flags("Init", "reserved-cpus: '0'")),
    "old-style metadata": patches("", fields("metadata: {name: config}\nmaxPods: 61")),
    "a JSON patch": jsonPatch(`group: kubelet.config.k8s.io, version: v1beta1, ${ofKubelet}`, addMaxPods),
    "scalars that kind reads as strings": "runtimeConfig: {api/alpha: false}\nnodes:\n- labels: {tier: 1, edge: yes}",
    "ports and mounts": `${nodes(controlPlane)}  extraPortMappings: [{containerPort: 80, protocol: tcp}]\n  extraMounts: [{hostPath: ., containerPath: /a, readOnly: true}]`,
    "dual stack": "networking: {ipFamily: dual, podSubnet: '10.1.0.0/16,fd00:1::/56'}",
  };
  for (const [name, text] of Object.entries(sound)) {
    it(`finds nothing wrong with ${name}`, () => expect(check(CLUSTER + text).diagnostics).to.deep.equal([]));
  }

  describe("a node's own KubeletConfiguration", () => {
    const ignored = nodes(
      controlPlane,
      worker,
      node("worker", fields("cpuManagerPolicy: static\nkubeReserved: {cpu: 100m}")),
    );

    it("is ignored on a worker, which a boot can show", () => {
      const { failed, boots } = check(CLUSTER + ignored);
      expect(failed.map(({ title }) => title)).to.deep.equal(["worker2 cpuManagerPolicy", "worker2 kubeReserved.cpu"]);
      expect(failed[0]!.problem!.message).to.match(
        /^f:10: worker2 asks for cpuManagerPolicy: static.*ignored[^]*--apply/,
      );
      expect(boots).to.equal(true);
    });

    it("is ignored on a second control plane, and as a JSON patch", () => {
      expect(titles(nodes(controlPlane, node("control-plane", fields("maxPods: 61"))))).to.deep.equal([
        "control-plane2 maxPods",
      ]);
      expect(titles(nodes(controlPlane, worker) + jsonPatch(ofKubelet, addMaxPods, "  "))).to.deep.equal([
        "worker maxPods",
      ]);
    });

    it("becomes a change for that node alone with --apply", () => {
      const { plan, diagnostics } = check(CLUSTER + ignored, { apply: true });
      expect(diagnostics).to.deep.equal([]);
      const change = { cpuManagerPolicy: "static", kubeReserved: { cpu: "100m" } };
      expect(plan.nodes.map((one) => one.change)).to.deep.equal([undefined, undefined, change]);
    });

    it("is judged although ignored, and stops a boot only with --apply", () => {
      const text = `${CLUSTER}networking: {ipFamily: ipv6}\n${nodes(controlPlane, node("worker", fields("featureGates: {CPUManager: true}\ncpuManagerPolicy: static")))}`;
      const { diagnostics, boots } = check(text);
      expect(diagnostics.join())
        .to.include("no feature gate CPUManager")
        .and.include("needs a CPU reservation")
        .and.include("ignored");
      expect(check(text, { version: "1.32.3" }).diagnostics.join()).to.not.include("no feature gate");
      expect([boots, check(text, { apply: true }).boots]).to.deep.equal([true, false]);
    });

    it("leaks from the first control plane, wherever that is listed", () => {
      const text = nodes(worker, node("control-plane", fields("podPidsLimit: 999")), worker);
      expect(titles(text)).to.deep.equal(["worker podPidsLimit", "worker2 podPidsLimit"]);
      expect(check(CLUSTER + text).diagnostics[0]).to.match(/^error 9: podPidsLimit: 999 .* leaks to worker,/);
    });

    it("leaks over a cluster-wide value, but not past a worker's flag", () => {
      const first = node("control-plane", fields("maxPods: 20"));
      expect(titles(patches("", fields("maxPods: 61")) + nodes(first, worker))).to.deep.equal(["worker maxPods"]);
      expect(titles(nodes(first, node("worker", flags("Join", "max-pods: '61'"))))).to.deep.equal([]);
    });

    it("is kept out of the boot with --apply, so that it cannot leak", () => {
      const { plan, failed } = check(CLUSTER + nodes(node("control-plane", fields("maxPods: 20")), worker), {
        apply: true,
      });
      expect(failed).to.deep.equal([]);
      expect(plan.nodes.map(({ change }) => change)).to.deep.equal([{ maxPods: 20 }, undefined]);
      expect(
        check(CLUSTER + JSON.stringify(plan.cluster.nodes).replace(/^/, "nodes: ")).plan.given,
      ).to.not.have.property("maxPods");
    });
  });

  const errors: Record<string, [text: string, finding: RegExp]> = {
    "another apiVersion": [
      patches("", fields("apiVersion: kubelet.config.k8s.io/v1alpha1\nmaxPods: 61")),
      /^error 6: .*Write apiVersion: kubelet.config.k8s.io\/v1beta1/,
    ],
    "kubeadm's v1beta4": [
      patches("", "kind: ClusterConfiguration\napiVersion: kubeadm.k8s.io/v1beta4\nproxy: {disabled: true}"),
      /^error 6: .*kubeadm.k8s.io\/v1beta3/,
    ],
    "one threshold": [
      patches("", fields("evictionHard: {memory.available: 1Gi}")),
      /^warning 6: kind turns off .* nodefs.available/,
    ],
    "a misspelt kind": [
      patches("", "kind: KubeletConfig\nmaxPods: 61"),
      /^error 5: .*Did you mean KubeletConfiguration/,
    ],
    "no kind": [patches("", "maxPods: 61"), /^error 5: .*Add kind: KubeletConfiguration/],
    "a patch of a kube-proxy that is off": [
      `networking: {kubeProxyMode: none}\n${patches("", "kind: KubeProxyConfiguration\nmode: ipvs")}`,
      /^error 6: with kubeProxyMode none/,
    ],
    "a JSON patch without its group": [
      jsonPatch(`version: v1beta1, ${ofKubelet}`, addMaxPods),
      /^error 4: .*group: kubelet.config.k8s.io and version: v1beta1/,
    ],
    "a JSON patch of a missing path": [
      jsonPatch(ofKubelet, "[{op: add, path: /kubeReserved/cpu, value: 1m}]"),
      /^fatal 4: kind fails on "op: add"/,
    ],
    "a JSON patch that is no list": [jsonPatch(ofKubelet, "maxPods: 61"), /^fatal 4: .*not a list/],
    "InitConfiguration on a worker": [
      nodes(controlPlane, node("worker", flags("Init", "pod-max-pids: '99'"))),
      /^error 8: worker .*Write kind: JoinConfiguration/,
    ],
    "JoinConfiguration on the first node": [
      nodes(node("control-plane", flags("Join", "v: '4'")), worker),
      /^error 7: .*Write kind: InitConfiguration/,
    ],
    "JoinConfiguration with no node that joins": [
      patches("", flags("Join", "v: '4'")),
      /^error 5: .*InitConfiguration/,
    ],
    "ClusterConfiguration on a worker": [
      nodes(controlPlane, node("worker", "kind: ClusterConfiguration\nimageRepository: a")),
      /^error 8: .*top-level/,
    ],
    "a cluster-wide InitConfiguration": [
      patches("", flags("Init", "v: '4'")) + nodes(controlPlane, worker),
      /^warning 7: .*does not reach worker/,
    ],
    "a flag over a field": [
      patches("", fields("podPidsLimit: 9")) + nodes(controlPlane, node("worker", flags("Join", "pod-max-pids: '8'"))),
      /^error 6: on worker, the flag --pod-max-pids=8 on line 14/,
    ],
    "a flag over a whole map": [
      patches("", fields("kubeReserved: {cpu: 1m}"), flags("Init", "kube-reserved: memory=1Gi")),
      /^error 6: .*--kube-reserved=memory=1Gi.* kubeReserved.cpu/,
    ],
    "kind's own flag over a field": [patches("", fields("providerID: a")), /^error 6: .*kind's own flag --provider-id/],
    "a flag over a node's labels": [
      `${nodes(node("control-plane", flags("Init", "node-labels: a=b")))}  labels: {c: d}`,
      /^error 10: .*--node-labels.* label c/,
    ],
    "a removed flag": [patches("", flags("Init", "network-plugin: cni")), /^fatal 7: .*last seen in 1.23/],
    "a flag with its dashes": [patches("", flags("Init", "--max-pods: '61'")), /^fatal 7: .*Drop the dashes/],
    "a field as a flag": [patches("", flags("Init", "maxPods: '61'")), /^fatal 7: .*Did you mean max-pods/],
    "a flag's value without quotes": [patches("", flags("Init", "max-pods: 61")), /^fatal 7: .*Put it in quotes/],
    "a flag's value of the wrong type": [
      patches("", flags("Init", "runtime-request-timeout: '61'")),
      /^fatal 7: .*must be a duration/,
    ],
    "an unknown gate in a flag": [
      patches("", flags("Init", "feature-gates: PodPriority=true")),
      /^fatal 7: .*no feature gate PodPriority/,
    ],
    "static by flag with no reservation": [
      patches("", flags("Init", "cpu-manager-policy: static")),
      /^fatal 7: .*CPU reservation/,
    ],
    "flags as a list": [
      patches("", "kind: InitConfiguration\nnodeRegistration:\n  kubeletExtraArgs: [{name: v, value: '4'}]"),
      /^fatal 7: .*v1beta4/,
    ],
    "flags outside nodeRegistration": [
      patches("", "kind: InitConfiguration\nkubeletExtraArgs: {v: '4'}"),
      /^error 6: .*its place is nodeRegistration.kubeletExtraArgs/,
    ],
    "a role as a label": ["nodes:\n- labels: {node-role.kubernetes.io/edge: ''}", /^fatal 4: .*kubectl label/],
    "a role as a label in a flag": [
      patches("", flags("Init", "node-labels: kubernetes.io/role=edge")),
      /^fatal 7: .*kubectl label/,
    ],
    "an unknown gate for the cluster": [
      "featureGates: {EphemeralContainers: true}",
      /^fatal 3: .*no feature gate EphemeralContainers/,
    ],
    "a value that a later patch replaces": [
      patches("", fields("maxPods: 1"), fields("maxPods: 2")),
      /^warning 6: .*again on line 9/,
    ],
    "a misspelt field in a patch": [patches("", fields("maxPod: 61")), /^error 6: .*Did you mean maxPods/],
    "a patch that is not a string": [
      "kubeadmConfigPatches:\n- kind: KubeletConfiguration",
      /^fatal 4: .*put "\|" before it/,
    ],
    "a field that kind lacks": ["nodes:\n- kubeadmConfigPatch: []", /^fatal 4: .*Did you mean kubeadmConfigPatches/],
    "a kubelet field outside a patch": ["maxPods: 61", /^fatal 3: .*Move it into a KubeletConfiguration patch/],
    "a cluster's field on a node": ["nodes:\n- featureGates: {}", /^fatal 4: .*its place is featureGates/],
    "an unknown role": [nodes(controlPlane, node("master")), /^fatal 5: .*control-plane or worker/],
    "no control plane": [nodes(worker), /^fatal 4: no node is a control plane/],
    "a subnet of the other family": ["networking: {ipFamily: ipv6, podSubnet: 10.1.0.0/16}", /^fatal 3: podSubnet/],
    "a kubelet config beside the cluster": [
      `---\n${KUBELET}maxPods: 61`,
      /^error 4: .*Move it into kubeadmConfigPatches/,
    ],
    "broken TOML": ["containerdConfigPatches:\n- |\n  [a]\n  b = c", /^fatal 6: kind refuses this containerd patch/],
    "mirrors beside config_path": [
      `containerdConfigPatches:\n- |\n  [plugins."io.containerd.grpc.v1.cri".registry]\n  config_path = "/a"\n  mirrors.b.endpoint = []`,
      /^fatal 4: .*config_path/,
    ],
  };
  for (const [name, [text, finding]] of Object.entries(errors)) {
    it(`reports ${name}`, () => expect(onlyFinding(text)).to.match(finding));
  }

  it("names the kubeadm apiVersion of the version at hand", () => {
    const text = patches("", `apiVersion: kubeadm.k8s.io/v1beta3\n${flags("Init", "v: '4'")}`);
    expect(onlyFinding(text, "1.22.4")).to.include("Write apiVersion: kubeadm.k8s.io/v1beta2");
    expect(check(CLUSTER + text, { version: "1.23.6" }).diagnostics).to.deep.equal([]);
  });

  it("only notes a patch for another version when its twin matches", () => {
    const twins = ["v1beta2", "v1beta3"].map((api) => `apiVersion: kubeadm.k8s.io/${api}\n${flags("Init", "v: '4'")}`);
    expect(onlyFinding(patches("", ...twins))).to.match(/^note 5/);
  });

  it("refuses patches that multiply, by copying or over many nodes", () => {
    const doubling = Array.from(
      { length: 40 },
      (_, index) => `{op: copy, from: /evictionHard, path: /evictionHard/a${index}}`,
    );
    expect(() => check(CLUSTER + jsonPatch(ofKubelet, `[${doubling.join()}]`))).to.throw("more than 3000 settings");
    const gates = Array.from({ length: 100 }, (_, index) => `Gate${index}: true`);
    expect(() =>
      check(`${CLUSTER}featureGates: {${gates.join()}}\n${nodes(controlPlane, worker.repeat(40))}`),
    ).to.throw("3000");
  });

  it("reads several documents in one patch", () => {
    const text = patches("", `${fields("maxPods: 61")}\n---\n${flags("Init", "max-pods: '62'")}`);
    expect(onlyFinding(text)).to.match(/^error 6: .*on line 10/);
  });

  it("leaves a node with a folder of kubeadm patches to its kubelet", () => {
    const text = patches("", fields("cpuManagerPolicy: static"), "kind: InitConfiguration\npatches: {directory: /p}");
    expect(onlyFinding(text)).to.match(/^warning 6: .*unless a file/);
  });
});
