import { expect } from "chai";
import { check, CLUSTER, fields, flags, KUBELET, node, patches } from "./support.js";

const cluster = (text: string): string => CLUSTER + patches("", `kind: ClusterConfiguration\n${text}`);
const flag = (entries: string): string => CLUSTER + patches("", flags("Init", entries));
const taint = (text: string): string =>
  CLUSTER + patches("", `kind: InitConfiguration\nnodeRegistration: {taints: [${text}]}`);
const gates = (section: string, text: string): string => cluster(`${section}: {extraArgs: {feature-gates: '${text}'}}`);
const three = `nodes:\n${node("control-plane")}${node("worker")}${node("worker")}`;
const ports = (...nodes: string[]): string =>
  `${CLUSTER}nodes:\n${nodes.map((mappings) => `- extraPortMappings: [${mappings}]\n`).join("")}`;

function errorsOf(text: string, version?: string): string[] {
  return check(text, { version }).diagnostics.filter((finding) => /^(fatal|error)/.test(finding));
}

describe("the offline checks, on mistakes that people have reported", () => {
  const mistakes: Record<string, [text: string, finding: RegExp, version?: string]> = {
    "a name server with a port": [`${KUBELET}clusterDNS: ["10.0.0.1:53"]`, /clusterDNS holds 10.0.0.1:53/],
    "a name server by name, in a flag": [flag("cluster-dns: '10.0.0.1,dns.test'"), /clusterDNS holds dns.test/],
    "flags that reserve too little memory on NUMA nodes": [
      flag(
        "memory-manager-policy: Static, system-reserved: memory=2Gi, reserved-memory: '0:memory=512Mi;1:memory=512Mi'",
      ),
      /reservedMemory holds 1024Mi, not 2048Mi/,
    ],
    "a memory flag without its NUMA node": [flag("reserved-memory: 'memory=1Gi'"), /refuses --reserved-memory/],
    "memory that is reserved twice": [
      `${KUBELET}reservedMemory: [{numaNode: 0, limits: {memory: 1Gi}}, {numaNode: 0, limits: {memory: 2Gi}}]`,
      /memory on NUMA node 0 twice/,
    ],
    "an enforcement twice, in a flag": [flag("enforce-node-allocatable: 'pods,pods'"), /holds pods twice/],
    "an enforcement beside its compressible twin": [
      `${KUBELET}kubeReservedCgroup: /k\nenforceNodeAllocatable: [kube-reserved, kube-reserved-compressible]`,
      /cannot hold both/,
    ],
    "logs that are looked at too often": [`${KUBELET}containerLogMonitorInterval: 1s`, /at least 3s/],
    "a node address that is none": [flag("node-ip: eth0"), /--node-ip holds eth0/],
    "a pod subnet for two of three nodes": [
      `${CLUSTER}networking: {podSubnet: 10.1.0.0/23}\n${three}`,
      /podSubnet .* 2 of the 3 .*\/22/,
    ],
    "an IPv6 pod subnet for one node": [
      `${CLUSTER}networking: {ipFamily: dual, podSubnet: '10.1.0.0/16,fd00::/64'}\n${three}`,
      /podSubnet fd00/,
    ],
    "a pod subnet in a patch, below a node's": [cluster("networking: {podSubnet: 10.1.0.0/25}"), /^fatal 6: podSubnet/],
    "a host port on two nodes": [
      ports("{hostPort: 8080}", "{hostPort: 8080, protocol: tcp}"),
      /^fatal 5: .*8080\/TCP .* line 4/,
    ],
    "a host port under a wildcard": [ports("{hostPort: 8080, listenAddress: 127.0.0.1}, {hostPort: 8080}"), /8080/],
    "the API server's port": [`${ports("{hostPort: 6443}")}networking: {apiServerPort: 6443}`, /6443/],
    "a host name to listen on": [ports("{hostPort: 80, listenAddress: localhost}"), /listenAddress must be an IP/],
    "a component's gate given to kubeadm": [
      cluster("featureGates: {NodeLogQuery: true}"),
      /kubeadm refuses the feature gate NodeLogQuery/,
    ],
    "a removed gate of the scheduler": [
      gates("scheduler", "PodOverhead=true"),
      /kube-scheduler 1.34 has no feature gate PodOverhead/,
    ],
    "a misspelt gate of the API server": [gates("apiServer", "NodeLogQeury=true"), /Did you mean NodeLogQuery/],
    "a locked gate of the controllers": [gates("controllerManager", "SidecarContainers=false"), /locked on/],
    "a gate with no value": [gates("apiServer", "NodeLogQuery"), /must be true or false/],
    "a removed gate of kube-proxy": [
      CLUSTER + patches("", "kind: KubeProxyConfiguration\nfeatureGates: {EndpointSlice: true}"),
      /kube-proxy 1.34 has no/,
    ],
    "= in a soft threshold": [
      flag("eviction-soft: 'nodefs.available=5%', eviction-soft-grace-period: 'nodefs.available=1m'"),
      /--eviction-soft: .*Write nodefs.available<5%/,
    ],
    "< in a reservation": [flag("system-reserved: 'cpu<1'"), /--system-reserved: .*Write cpu=1/],
    "a misspelt kind of a later document": [
      `${KUBELET}---\nkind: KubeltConfiguration\nmaxPods: 1`,
      /^fatal 4: .*kind: KubeletConfiguration/,
    ],
    "a taint's effect in lower case": [taint("{key: a, effect: noexecute}"), /effect noexecute Did you mean NoExecute/],
    "a taint with no effect": [`${KUBELET}registerWithTaints: [{key: a}]`, /has no effect/],
    "a taint's effect in a flag": [flag("register-with-taints: 'a=b:Never'"), /effect Never/],
    "a taint's effect in an old kubelet's flag": [flag("register-with-taints: 'a=b:Never'"), /effect Never/, "1.21.2"],
    "a sysctl of the host": [flag("allowed-unsafe-sysctls: 'net.*,fs.file-max'"), /fs.file-max/],
    "all of the kernel's sysctls": [`${KUBELET}allowedUnsafeSysctls: ["kernel.*"]`, /kernel\.\*/],
    "a relative folder for logs": [`${KUBELET}podLogsDir: logs`, /^fatal 3: podLogsDir/],
    "a gate without one that it needs": [
      `${KUBELET}featureGates: {GracefulNodeShutdown: false}`,
      /needs GracefulNodeShutdown/,
      "1.35.0",
    ],
  };
  for (const [name, [text, finding, version]] of Object.entries(mistakes)) {
    it(`report ${name}`, () => {
      const errors = errorsOf(text, version);
      expect(errors.join("\n")).to.match(finding);
      if (!version) expect(errors).to.have.lengthOf(1);
    });
  }

  const sound = {
    "name servers of both families": `${KUBELET}clusterDNS: [10.0.0.1, "fd00::a"]`,
    "a small subnet with small blocks": `${cluster("controllerManager: {extraArgs: {node-cidr-mask-size: '26'}}")}networking: {podSubnet: 10.1.0.0/24}\n${three}`,
    "a small subnet for another network plugin": `${CLUSTER}networking: {podSubnet: 10.1.0.0/24, disableDefaultCNI: true}\n${three}`,
    "one port for two protocols, two addresses or any": ports(
      "{hostPort: 53}, {hostPort: 53, protocol: UDP}, {hostPort: 0}, {hostPort: 80, listenAddress: 127.0.0.1}",
      "{hostPort: 0}, {hostPort: 80, listenAddress: 127.0.0.2}",
    ),
    "a gate of kubeadm": cluster("featureGates: {RootlessControlPlane: true}"),
    "a gate that only a component may know": gates(
      "controllerManager",
      "kube:NodeLogQuery=true,OnlyForControllers=true",
    ),
    "a label with no value": flag("node-labels: edge"),
    "namespaced sysctls": `${KUBELET}allowedUnsafeSysctls: ["kernel.msg*", kernel.sem, "net.*", net/ipv4/ip_forward, "fs.mqueue.*"]`,
    "no QoS cgroups and no enforcement": `${KUBELET}cgroupsPerQOS: false\nenforceNodeAllocatable: [none]`,
    "kinds that resemble the kubelet's": `${KUBELET}---\nkind: KubeProxyConfiguration\n---\nkind: CredentialProviderConfig\napiVersion: kubelet.config.k8s.io/v1`,
    "patches for both ways to register, on one node":
      CLUSTER + patches("", flags("Init", "v: '2'"), flags("Join", "v: '4'")),
  };
  for (const [name, text] of Object.entries(sound)) {
    it(`pass ${name}`, () => expect(errorsOf(text)).to.deep.equal([]));
  }

  it("take only the nearest of misses for a slip on a release newer than all facts", () => {
    expect(errorsOf(`${KUBELET}maxPds: 1`, "1.60.0").join()).to.include("Did you mean maxPods");
    expect(errorsOf(`${KUBELET}minPods: 1`, "1.60.0")).to.deep.equal([]);
  });

  it("tell a mistake once, however many settings and nodes it fails", () => {
    const { failed } = check(CLUSTER + patches("", fields("apiVersion: v1\nmaxPods: 1\npodPidsLimit: 200")) + three);
    const messages = failed.map(({ problem }) => problem!.message);
    expect(messages[0]).to.include("matches nothing");
    expect(messages.slice(1)).to.deep.equal(Array(5).fill("f:6: the same cause as for control-plane maxPods"));
  });
});
