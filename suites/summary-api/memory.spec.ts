import {
  capacityOf,
  consistently,
  expect,
  holdMemory,
  pods,
  present,
  requiring,
  useNode,
  writeBytes,
  type MemoryStats,
} from "nodeproof";
import { OWN_RESOURCES } from "../support/assumptions.js";
import { hugePageBytes } from "../support/huge-pages.js";
import { CGROUPS, SMOKE } from "../support/labels.js";
import { MiB } from "../support/units.js";
import { untilMeasured, untilSampledByCadvisor } from "./readings.js";

const HELD = 32 * MiB;
/** The shell, dd and the kernel's own pages for them. */
const OVERHEAD = 8 * MiB;

function limitOf(memory: MemoryStats | undefined): number {
  return present(memory?.availableBytes, "availableBytes") + present(memory?.workingSetBytes, "workingSetBytes");
}

describe("SummaryAPI", () => {
  const node = useNode({ access: "pods", early: true, ...CGROUPS });

  /** Under HugepageAwareEviction, the node's huge pages do not count as memory that could be available. */
  async function withheldHugePages(): Promise<number> {
    if ((await node.metrics()).total("kubernetes_feature_enabled", { name: "HugepageAwareEviction" }) === 0) return 0;
    return hugePageBytes(node);
  }

  requiring(SMOKE).it("gives the memory that a container holds as its working set and RSS", async () => {
    const pod = await node.run(pods.idle({ first: holdMemory(HELD) }));

    await untilMeasured("the memory is measured", async () => {
      const stats = await pod.stats();
      for (const memory of [stats.memory, stats.containers?.[0]?.memory]) {
        expect(memory?.workingSetBytes, "workingSetBytes").to.be.within(HELD, HELD + OVERHEAD);
        expect(memory?.rssBytes, "rssBytes").to.be.within(HELD - MiB, HELD + OVERHEAD);
      }
    });
  });

  it("counts inactive page cache as usage, but not as working set", async () => {
    // The kernel may drop page cache at any time, so it is renewed.
    const keepCached = `while :; do ${writeBytes("/scratch/file", HELD)}; sleep 5; done &`;
    const pod = await node.run(pods.idle({ volumes: { scratch: {} }, first: keepCached }));

    await untilMeasured("the cache is measured", async () => {
      const { memory } = await pod.containerStats();
      expect(memory?.usageBytes, "usageBytes").to.be.at.least(HELD);
      expect(memory?.workingSetBytes, "workingSetBytes").to.be.below(OVERHEAD);
    });
  });

  it("a container's and a pod's availableBytes are the limit minus the working set", async () => {
    const limited = (name: string, memory: string): ReturnType<typeof pods.container> =>
      pods.container(name, { resources: { limits: { memory } } });
    const pod = await node.run(pods.idle({ spec: { containers: [limited("one", "48Mi"), limited("two", "80Mi")] } }));

    await untilMeasured("the limits show", async () => {
      const [one, two, whole] = [await pod.containerStats("one"), await pod.containerStats("two"), await pod.stats()];
      const limits = [one, two, whole].map(({ memory }) => limitOf(memory) / MiB);
      expect(limits, "availableBytes + workingSetBytes in MiB").to.deep.equal([48, 80, 128]);
    });
  });

  requiring(OWN_RESOURCES).it("a container without a memory limit has no availableBytes", async () => {
    const pod = await node.run(pods.idle({ requests: { memory: "16Mi" } }));
    await untilSampledByCadvisor(node, pod);
    const memory = await untilMeasured("its memory is measured", async () => {
      const { memory } = await pod.containerStats();
      expect(memory?.pageFaults, "pageFaults").to.be.above(0);
      return memory;
    });

    expect(memory?.availableBytes, "availableBytes").to.equal(undefined);
  });

  it("the node's availableBytes is always its capacity minus its working set", async () => {
    const capacity = (await capacityOf(node, "memory")) - (await withheldHugePages());
    const holds = async (): Promise<void> => {
      for (const onlyCpuAndMemory of [false, true]) {
        const { memory } = (await node.summary({ onlyCpuAndMemory })).node;
        expect(limitOf(memory), "availableBytes + workingSetBytes").to.equal(capacity);
      }
    };

    await untilMeasured("the Summary answers", () => node.summary());
    await consistently("the node's memory adds up", holds, { seconds: node.periods.housekeeping });
  });
});
