import {
  capacityOf,
  eventually,
  expect,
  parseQuantity,
  pods,
  qosCgroup,
  requiring,
  useNode,
  type Pod,
} from "nodeproof";
import { CGROUPS, CONFORMANCE } from "../support/labels.js";
import { MiB, PAGE } from "../support/units.js";
import { cpuWeightsFor } from "./cpu-weights.js";

const RESERVED = {
  kubeReserved: { cpu: "300m", memory: "200Mi", pid: "600" },
  systemReserved: { cpu: "200m", memory: "100Mi", pid: "400" },
  reservedSystemCPUs: null,
  evictionHard: { "memory.available": "50Mi" },
};

describe("Resources", () => {
  const node = useNode(CGROUPS);

  requiring({ access: "host", ...CONFORMANCE, assumes: { kubelet: { cgroupsPerQOS: true } } }).it(
    "has a cgroup for Burstable pods, and one of the lowest weight for BestEffort pods",
    async () => {
      const [burstable, bestEffort] = [await qosCgroup(node, "Burstable"), await qosCgroup(node, "BestEffort")];

      expect(bestEffort.cpuWeight, "the weight of BestEffort").to.be.oneOf(cpuWeightsFor(0, bestEffort.version));
      expect([burstable.cpuLimit, bestEffort.cpuLimit], "their CPU limits").to.deep.equal([Infinity, Infinity]);
    },
  );

  it("weighs the Burstable class by the CPU requests of its pods alone", async () => {
    const living = `spec.nodeName=${node.name},status.phase!=Succeeded,status.phase!=Failed`;
    const others = await node.api.list<Pod>(`/api/v1/pods?fieldSelector=${encodeURIComponent(living)}`);
    const before = others
      .flatMap(({ spec, status }) => (status?.qosClass === "Burstable" ? (spec?.containers ?? []) : []))
      .reduce((sum, { resources }) => sum + parseQuantity(resources?.requests?.cpu ?? 0), 0);
    await Promise.all([
      node.run(pods.idle({ requests: { cpu: "120m" } })),
      node.run(pods.idle({ requests: { cpu: "180m" }, limits: { cpu: "1" } })),
      node.run(pods.guaranteed({ cpu: "200m" })),
    ]);

    // Besides with each new pod, the kubelet sets it once a minute.
    const isWeighed = async (): Promise<void> => {
      const { cpuWeight, version } = await qosCgroup(node, "Burstable");
      expect(cpuWeight, "its weight").to.be.oneOf(cpuWeightsFor(before + 0.3, version));
    };
    await eventually("the class has the weight of 300m more", isWeighed, { within: 90 });
  });

  requiring({ kubelet: { ...RESERVED, enforceNodeAllocatable: ["pods"] } }).it(
    "holds all pods to the node's capacity less its reservations, but not less the eviction threshold",
    async () => {
      const memory = (await capacityOf(node, "memory")) - 300 * MiB;
      const cpus = (await capacityOf(node, "cpu")) - 0.5;
      const pids = await eventually("the node's PIDs are measured", async () => {
        const { maxpid } = (await node.summary()).node.rlimit ?? {};
        expect(maxpid).to.be.a("number");
        return Number(maxpid) - 1000;
      });

      await eventually("the cgroup of all pods is set", async () => {
        const { memoryLimit, cpuWeight, cpuLimit, pidsLimit, version } = await qosCgroup(node, "Guaranteed");
        expect(memoryLimit, "its memory limit").to.be.within(memory - PAGE, memory);
        expect(cpuWeight, "its CPU weight").to.be.oneOf(cpuWeightsFor(cpus, version));
        expect(cpuLimit, "its CPU limit").to.equal(Infinity);
        expect(pidsLimit, "its PID limit").to.equal(pids);
      });
    },
  );

  requiring({
    kubelet: { featureGates: { QOSReserved: true }, qosReserved: { memory: "50%" } },
    labels: ["QOSReserved"],
  }).it("keeps the share of a Guaranteed pod's memory that qosReserved names from the lower classes", async () => {
    const limits = (): Promise<number[]> =>
      Promise.all(
        (["Burstable", "BestEffort"] as const).map(async (name) => (await qosCgroup(node, name)).memoryLimit),
      );
    // Each new pod makes the kubelet set them.
    await node.run(pods.idle());
    const before = await limits();
    await node.run(pods.guaranteed({ cpu: "100m", memory: "256Mi" }));

    expect((await limits()).map((limit, index) => (before[index] ?? NaN) - limit)).to.deep.equal([
      128 * MiB,
      128 * MiB,
    ]);
  });
});
