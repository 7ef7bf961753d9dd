import { expect, loggedCgroup, requiring, useNode, type Cgroup, type Pod, type TestPod } from "nodeproof";
import { CGROUPS } from "../../support/labels.js";
import { verdictOn } from "../../support/starts.js";
import { STATIC_MEMORY } from "../../support/static-policies.js";
import { MiB } from "../../support/units.js";
import { idleContainer, initContainer, podOf, sidecarContainer, SIZES, type Size } from "../sizes.js";

interface State {
  machineState: Record<string, { memoryMap: { memory: { allocatable: number; reserved: number } } }>;
  entries?: Record<string, Record<string, { type: string; size: number; numaAffinity: number[] }[]>>;
}

function guaranteed(mebibytes: number): Size {
  return { limits: { cpu: "200m", memory: `${mebibytes}Mi` } };
}

describe("Resources", () => {
  describe("the Memory Manager", () => {
    const node = useNode({ versions: ">=1.22", labels: ["MemoryManager"], kubelet: STATIC_MEMORY });

    async function readState(): Promise<State> {
      return JSON.parse(await node.readFile("/var/lib/kubelet/memory_manager_state")) as State;
    }

    /** The MiB that are set aside for a pod's containers, all together. */
    async function assignedTo(pod: TestPod): Promise<number> {
      const blocks = Object.values((await readState()).entries?.[pod.uid] ?? {}).flat();
      return blocks.reduce((sum, { size }) => sum + size, 0) / MiB;
    }

    /** What each NUMA node has for pods. */
    async function mebibytesOfEach(): Promise<number[]> {
      const numaNodes = Object.values((await readState()).machineState);
      return numaNodes.map(({ memoryMap }) => Math.floor(memoryMap.memory.allocatable / MiB));
    }

    /** A pod that asks for more than half of all NUMA nodes' memory, and uses none of it. */
    async function largePod(): Promise<Pod> {
      const all = (await mebibytesOfEach()).reduce((sum, each) => sum + each, 0);
      return podOf([idleContainer("app", guaranteed(Math.floor(0.6 * all)))]);
    }

    /** Without the manager the reason would be OutOfmemory. */
    async function expectNoRoom(manifest: Pod): Promise<void> {
      const { verdict, message } = await verdictOn(await node.submit(manifest));
      expect(verdict, "the verdict on a pod too many").to.equal("UnexpectedAdmissionError");
      expect(message, "its message").to.include("NUMA");
    }

    // On a host with one NUMA node every container is on that node, so the title claims no pinning.
    requiring({
      ...CGROUPS,
      formerTitle:
        "Resources the Memory Manager pins a Guaranteed container to the NUMA node that holds its memory, and assigns a Burstable one none",
    }).it(
      "assigns a Guaranteed container its memory on the NUMA node that it may use, and a Burstable one none",
      async () => {
        const [pod, burstable] = await Promise.all([
          node.run(podOf([idleContainer("app", guaranteed(64))])),
          node.run(podOf([idleContainer("app", SIZES.Burstable)])),
        ]);
        const { memoryNodes } = await loggedCgroup(pod);

        expect(memoryNodes, "its NUMA nodes").to.have.lengthOf(1);
        expect((await readState()).entries?.[pod.uid]).to.deep.equal({
          app: [{ type: "memory", size: 64 * MiB, numaAffinity: memoryNodes }],
        });
        expect(await assignedTo(burstable), "the MiB of the Burstable pod").to.equal(0);
      },
    );

    requiring({ ...CGROUPS, needs: { numaNodes: 2 } }).it(
      "pins a container that no NUMA node can hold to several",
      async () => {
        const mebibytes = Math.max(...(await mebibytesOfEach())) + 16;
        const pod = await node.run(podOf([idleContainer("app", guaranteed(mebibytes))]));
        const { memoryNodes } = await loggedCgroup(pod);

        expect(memoryNodes, "its NUMA nodes").to.have.lengthOf(2);
        expect((await readState()).entries?.[pod.uid]).to.deep.equal({
          app: [{ type: "memory", size: mebibytes * MiB, numaAffinity: memoryNodes }],
        });
      },
    );

    requiring({ ...CGROUPS, needs: { numaNodes: 2 } }).it(
      "pins a container to another NUMA node when the first has no room for it",
      async () => {
        const [first = 0] = await mebibytesOfEach();
        const place = async (mebibytes: number): Promise<Cgroup> =>
          loggedCgroup(await node.run(podOf([idleContainer("app", guaranteed(mebibytes))])));
        const [one, two] = [await place(first), await place(64)];

        expect([one.memoryNodes?.length, two.memoryNodes?.length], "how many each has").to.deep.equal([1, 1]);
        expect(two.memoryNodes, "that of the second").to.not.deep.equal(one.memoryNodes);
      },
    );

    requiring({ labels: [...CGROUPS.labels, "HugePages"], needs: { hugePages: 1 } }).it(
      "assigns a container its huge pages on the NUMA node of its memory",
      async () => {
        const size = { limits: { ...guaranteed(64).limits, "hugepages-2Mi": "2Mi" } };
        const pod = await node.run(podOf([idleContainer("app", size)]));
        const { memoryNodes: numaAffinity } = await loggedCgroup(pod);

        expect(numaAffinity, "its NUMA nodes").to.have.lengthOf(1);
        expect((await readState()).entries?.[pod.uid]?.app).to.have.deep.members([
          { type: "memory", size: 64 * MiB, numaAffinity },
          { type: "hugepages-2Mi", size: 2 * MiB, numaAffinity },
        ]);
      },
    );

    it("passes an init container's memory on to the app container", async () => {
      const initContainers = [initContainer("init", guaranteed(96))];
      const pod = await node.run(podOf([idleContainer("app", guaranteed(64))], { initContainers }));

      // What the app container did not take is given back when it starts, or with a later pod.
      expect(await assignedTo(pod), "the pod's MiB").to.be.oneOf([64, 96]);
    });

    requiring({ versions: ">=1.29", labels: ["SidecarContainers"] }).it(
      "does not pass a sidecar's memory on",
      async () => {
        const initContainers = [sidecarContainer("side", guaranteed(96))];
        const pod = await node.run(podOf([idleContainer("app", guaranteed(64))], { initContainers }));

        expect(await assignedTo(pod), "the pod's MiB").to.equal(160);
      },
    );

    requiring({ labels: [...CGROUPS.labels, "Disruptive"] }).it(
      "holds a pod's memory through a kubelet restart, and frees it when the pod is deleted",
      async () => {
        const large = await largePod();
        const pod = await node.run(large);
        await node.kubelet.restart();
        await expectNoRoom(large);
        expect((await pod.status()).phase, "the first pod's phase").to.equal("Running");

        await pod.delete();
        await pod.untilGone();
        expect(await assignedTo(await node.run(large)), "the next pod's MiB").to.be.above(0);
      },
    );

    it("refuses a reservedMemory on a NUMA node that does not exist", async () => {
      const reservedMemory = [{ numaNode: 63, limits: { memory: "300Mi" } }];

      expect(await node.kubelet.refusal({ kubelet: { reservedMemory } })).to.include("NUMA node 63");
    });

    it("refuses a reservedMemory that differs from what the kubelet withholds", async () => {
      const reservedMemory = [{ numaNode: 0, limits: { memory: "200Mi" } }];

      expect(await node.kubelet.refusal({ kubelet: { reservedMemory } })).to.include("determined by Node Allocatable");
    });
  });
});
