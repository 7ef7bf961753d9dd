import {
  consistently,
  expect,
  OUTLIVE_START,
  parseCpuSet,
  pods,
  requiring,
  restartContainer,
  restartingPod,
  sidecar,
  useNode,
  type Container,
  type Requirements,
  type TestPod,
} from "nodeproof";
import { STATIC_POLICY } from "../support/static-policies.js";
import {
  allCpusBut,
  limitedTo,
  pinnedCpus,
  placeCheck,
  PRINT_CPUS,
  staysOnCpus,
  untilOnCpus,
  untilReconciled,
  untilSettledOnCpus,
} from "./static-policy.js";

const PINNED_INIT = pods.container("init", { script: "true", ...limitedTo(1) });
const ALIGNED = { topologyManagerPolicy: "single-numa-node" };
const TOPOLOGIES: Record<string, Requirements> = {
  "": {},
  ", under the Topology Manager": { versions: ">=1.18", kubelet: ALIGNED, labels: ["TopologyManager"] },
  ", under the Topology Manager's pod scope": {
    versions: ">=1.20",
    kubelet: { ...ALIGNED, topologyManagerScope: "pod" },
    labels: ["TopologyManager"],
  },
};

describe("CPUManager", () => {
  const node = useNode(STATIC_POLICY);

  /** Restarts a container whose CPU was seen to be exclusive. */
  async function restartPinned(
    initContainers?: Container[],
  ): Promise<{ pod: TestPod; shared: TestPod; cpus: number[] }> {
    const shared = await node.run(pods.idle());
    const pod = await node.run(restartingPod({ container: limitedTo(1), spec: { initContainers } }));
    const cpus = await pinnedCpus(pod);
    await untilOnCpus(node, shared, allCpusBut(node, cpus));
    await restartContainer(pod);
    return { pod, shared, cpus };
  }

  async function expectExclusiveThroughRestart(initContainers?: Container[]): Promise<void> {
    const { pod, shared, cpus } = await restartPinned(initContainers);
    const checkPlace = placeCheck(node, cpus);
    const isExclusive = async (): Promise<void> => {
      await checkPlace("the CPUs of the restarted container", pod, "exclusive");
      await checkPlace("the CPUs of the shared container after the restart", shared, "others");
    };
    await untilReconciled(node, "the CPU is exclusive", isExclusive);
    await consistently("the CPU stays exclusive", isExclusive, { seconds: 2 * node.periods.cpuReconcile });
  }

  for (const [under, topology] of Object.entries(TOPOLOGIES)) {
    requiring(topology).it(`passes an init container's CPU on to the app container${under}`, async () => {
      const initContainers = ["one", "two"].map((name) =>
        pods.container(name, { script: `${PRINT_CPUS}; ${OUTLIVE_START}`, ...limitedTo(1) }),
      );
      const pod = await node.run(pods.guaranteed({ cpu: 1, spec: { initContainers } }));
      const cpus = await pinnedCpus(pod);

      for (const { name } of initContainers)
        expect(parseCpuSet((await pod.logs(name)).trim()), name).to.deep.equal(cpus);
      await untilOnCpus(node, await node.run(pods.idle()), allCpusBut(node, cpus));
    });

    requiring(topology).it(`keeps a CPU exclusive through its container's restart${under}`, () =>
      expectExclusiveThroughRestart(),
    );
  }

  requiring({ versions: ">=1.18" }).it(
    "keeps a CPU exclusive through the restart of a container that followed an init container",
    () => expectExclusiveThroughRestart([PINNED_INIT]),
  );

  // Before 1.18 the CPU is shared between two containers' runs, and the loop may act on that only afterwards.
  requiring({ versions: "<1.18" }).it(
    "makes a CPU exclusive again after the restart of a container that followed an init container",
    async () => {
      const { shared, cpus } = await restartPinned([PINNED_INIT]);

      await untilSettledOnCpus(node, shared, allCpusBut(node, cpus));
    },
  );

  requiring({ versions: ">=1.29", labels: ["SidecarContainers"] }).it(
    "keeps a sidecar's CPU exclusive through its restart",
    async () => {
      const pod = await node.run(
        pods.guaranteed({ cpu: "200m", spec: { initContainers: [sidecar("side", limitedTo(1))] } }),
      );
      const cpus = await pinnedCpus(pod, 1, "side");
      await restartContainer(pod, "side");

      await untilOnCpus(node, pod, allCpusBut(node, cpus));
      await staysOnCpus(node, pod, cpus, "side");
    },
  );

  requiring({ versions: ">=1.29", needs: { cpus: 3 }, labels: ["SidecarContainers"] }).it(
    "does not pass a sidecar's CPU on",
    async () => {
      const pod = await node.run(
        pods.guaranteed({ cpu: 1, spec: { initContainers: [sidecar("side", limitedTo(1))] } }),
      );

      expect(await pinnedCpus(pod)).to.not.deep.equal(await pinnedCpus(pod, 1, "side"));
    },
  );
});
