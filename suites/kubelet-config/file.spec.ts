import {
  allocatableOf,
  capacityOf,
  consistently,
  eventually,
  expect,
  loggingPod,
  pods,
  requiring,
  useNode,
} from "nodeproof";
import { CONFORMANCE, SMOKE } from "../support/labels.js";
import { MiB } from "../support/units.js";
import { CONFIG_FILE } from "./config-file.js";

/** Documented defaults that have been the same in every supported release. */
const DEFAULTS = {
  maxPods: 110,
  podPidsLimit: -1,
  cpuManagerPolicy: "none",
  cpuCFSQuota: true,
  cpuCFSQuotaPeriod: "100ms",
  serializeImagePulls: true,
  registryPullQPS: 5,
  containerLogMaxSize: "10Mi",
  containerLogMaxFiles: 5,
  nodeLeaseDurationSeconds: 40,
  nodeStatusUpdateFrequency: "10s",
  evictionPressureTransitionPeriod: "5m0s",
  volumeStatsAggPeriod: "1m0s",
  syncFrequency: "1m0s",
};

describe("KubeletConfig", () => {
  const node = useNode();

  const untilPodCapacity = (count: number): Promise<unknown> =>
    eventually(`the node has room for ${count} pods`, async () =>
      expect(await capacityOf(node, "pods")).to.equal(count),
    );

  requiring({ kubelet: { maxPods: 41, fileCheckFrequency: "1s" }, labels: [...CONFORMANCE.labels, "Disruptive"] }).it(
    "reads its file when it starts, and only then",
    async () => {
      const setMaxPods = (count: string): Promise<string> =>
        node.sh('sed -i "s/^maxPods: .*/maxPods: $2/" "$1"', CONFIG_FILE, count);
      node.defer(() => setMaxPods("41"));
      await setMaxPods("42");
      const isUnchanged = async (): Promise<unknown> => expect(await node.configz()).to.include({ maxPods: 41 });
      // It outlasts the loops that look at files and that report maxPods.
      await consistently("the running kubelet keeps its config", isUnchanged, { seconds: node.periods.nodeStatus + 1 });

      await node.kubelet.restart();
      expect(await node.configz()).to.include({ maxPods: 42 });
      await untilPodCapacity(42);
    },
  );

  requiring({
    kubelet: Object.fromEntries(Object.keys(DEFAULTS).map((field) => [field, null])),
    labels: ["Disruptive"],
  }).it("gives a field that the file omits its documented default", async () => {
    expect(await node.configz()).to.include(DEFAULTS);
  });

  requiring({ labels: ["Disruptive"] }).it(
    "takes the known fields of a file, and warns of an unknown one",
    async () => {
      await node.kubelet.reconfigure({ kubelet: { noSuchField: 1, maxPods: 46 } }, { prove: false });

      expect(await node.configz()).to.include({ maxPods: 46 });
      expect(await node.kubelet.journal(), "its log").to.include("noSuchField");
    },
  );

  requiring({ labels: [...SMOKE.labels, "Disruptive"] }).it("lets a flag win over the file", async () => {
    await node.kubelet.reconfigure({ kubelet: { maxPods: 43 }, flags: ["--max-pods=44"] }, { prove: false });

    expect(await node.configz()).to.include({ maxPods: 44 });
    await untilPodCapacity(44);
  });

  requiring({
    kubelet: { featureGates: { QOSReserved: true, RotateKubeletServerCertificate: false } },
    labels: ["Disruptive"],
  }).it("merges the feature gates of a flag into those of the file", async () => {
    await node.kubelet.reconfigure({ flags: ["--feature-gates=QOSReserved=false"] }, { prove: false });

    expect((await node.configz()).featureGates).to.include({
      QOSReserved: false,
      RotateKubeletServerCertificate: false,
    });
  });

  requiring({ labels: ["Disruptive"] }).it("leaves other nodes alone when one is reconfigured", async () => {
    const before = await node.controlPlane.configz();
    await node.kubelet.reconfigure({ kubelet: { maxPods: 45 } });
    await untilPodCapacity(45);

    expect(await node.controlPlane.configz()).to.deep.equal(before);
    const other = await node.api.get(`/api/v1/nodes/${node.controlPlane.name}`);
    expect(other).to.have.nested.property("status.capacity.pods", String(before.maxPods));
  });

  requiring({
    kubelet: {
      kubeReserved: { cpu: "150m", memory: "100Mi" },
      systemReserved: { cpu: "50m", memory: "20Mi" },
      evictionHard: { "memory.available": "3Mi" },
    },
  }).it("takes reservations and the hard eviction threshold out of what is allocatable", async () => {
    const withheld = async (resource: string): Promise<number> =>
      (await capacityOf(node, resource)) - (await allocatableOf(node, resource));

    await eventually("the node withholds them", async () => {
      expect(await withheld("cpu"), "withheld CPUs").to.be.closeTo(0.2, 0.0001);
      expect(await withheld("memory"), "withheld memory").to.equal(123 * MiB);
    });
  });

  requiring({ kubelet: { podsPerCore: 3, maxPods: 10_000 } }).it(
    "has room for podsPerCore pods on each CPU",
    async () => {
      await untilPodCapacity(3 * (await capacityOf(node, "cpu")));
    },
  );

  requiring({
    kubelet: { resolvConf: "/etc/nodeproof-resolv.conf" },
    files: { "/etc/nodeproof-resolv.conf": "nameserver 127.0.0.99\nsearch from-the-file.test\n" },
  }).it("gives pods the resolver settings that resolvConf names", async () => {
    const pod = await node.run(pods.idle());

    expect(await pod.sh("cat /etc/resolv.conf"))
      .to.include("127.0.0.99")
      .and.to.include("from-the-file.test");
  });

  requiring({ kubelet: { podPidsLimit: 32 }, labels: [...SMOKE.labels, "SupportPodPidsLimit"] }).it(
    "holds a pod to podPidsLimit",
    async () => {
      // Shells differ in whether they exit when a fork fails, but none reports a new process id for it.
      const pod = await node.submit(loggingPod("(for i in $(seq 64); do sleep 600 & echo $!; done); exit 0"));
      await pod.untilPhase("Succeeded");

      const started = new Set((await pod.logs()).split("\n").filter((line) => /^\d+$/.test(line)));
      expect(started.size, "processes started before fork failed").to.be.within(24, 31);
    },
  );
});
