import { busyPod, eventually, expect, pods, present, requiring, useNode, writeBytes, type TestPod } from "nodeproof";
import { CGROUPS } from "../support/labels.js";
import { CADVISOR, labelsOf, untilScraped } from "../support/scrapes.js";
import { MiB } from "../support/units.js";

type Resource = "cpu" | "memory" | "io";
type Stalls = Record<"some" | "full", number>;

const RESOURCES: Resource[] = ["cpu", "memory", "io"];
const EXTENTS = ["some", "full"] as const;
const METRIC_NAMES = { some: "waiting", full: "stalled" };

/** The microseconds for which a container has stalled, by its own cgroup. */
async function stallsIn(pod: TestPod, resource: Resource): Promise<Stalls> {
  const text = await pod.sh(`cat /sys/fs/cgroup/${resource}.pressure`);
  const total = (extent: string): number => Number(new RegExp(`^${extent} .*total=(\\d+)`, "m").exec(text)?.[1] ?? 0);
  return { some: total("some"), full: total("full") };
}

describe("Resources", () => {
  describe("pressure stalls", () => {
    const node = useNode({
      access: "pods",
      early: true,
      versions: ">=1.34",
      labels: [...CGROUPS.labels, "KubeletPSI"],
      needs: { pressureStalls: true },
    });

    /** A container that waits for the disk, and for its page cache to be reclaimed. */
    const writer = pods.idle({
      limits: { memory: "32Mi" },
      volumes: { scratch: {} },
      first: `for i in 1 2 3 4 5 6; do ${writeBytes("/scratch/$i", 8 * MiB)}; done`,
    });

    for (const resource of RESOURCES) {
      it(`of a container for ${resource} are in the Summary and in /metrics/cadvisor as its cgroup counts them`, async () => {
        const pod = await node.run(resource === "cpu" ? busyPod(0.3) : writer);
        const before = await eventually("the container has stalled", async () => {
          const stalls = await stallsIn(pod, resource);
          expect(stalls.some, "the microseconds").to.be.above(0);
          return stalls;
        });

        const inSummary = await eventually("the Summary has that", async () => {
          const stats = await pod.stats();
          const [ofPod, own] = [stats, stats.containers?.[0]].map((level) => level?.[resource]?.psi);
          for (const extent of EXTENTS) expect(own?.[extent].total, extent).to.be.at.least(before[extent]);
          expect(ofPod?.some.total, "those of the pod").to.be.above(0);
          return { some: own?.some.total, full: own?.full.total };
        });
        const inMetrics = await untilScraped(node, CADVISOR, "has that", (scrape) => {
          const total = (extent: keyof Stalls): number => {
            const name = `container_pressure_${resource}_${METRIC_NAMES[extent]}_seconds_total`;
            const microseconds = Math.round(1e6 * scrape.value(name, labelsOf(pod)));
            expect(microseconds, name).to.be.at.least(before[extent]);
            return microseconds;
          };
          return { some: total("some"), full: total("full") };
        });
        const after = await stallsIn(pod, resource);
        for (const extent of EXTENTS) {
          expect(inSummary[extent], `${extent} in the Summary`).to.be.at.most(after[extent]);
          expect(inMetrics[extent], `${extent} in the metrics`).to.be.at.most(after[extent]);
        }
      });
    }

    it("of the node are in the Summary, with averages in percent", async () => {
      await eventually("the Summary has them", async () => {
        const stats = (await node.summary()).node;
        expect(stats.cpu?.psi?.some.total, "the microseconds that tasks have waited for a CPU").to.be.above(0);
        for (const resource of RESOURCES) {
          const { some, full } = present(stats[resource]?.psi, `those for ${resource}`);
          for (const average of [some, full].flatMap(({ avg10, avg60, avg300 }) => [avg10, avg60, avg300]))
            expect(average, `an average for ${resource}`).to.be.within(0, 100);
        }
      });
    });

    // From 1.36 the gate is locked.
    requiring({ access: "exclusive", versions: "<1.36", kubelet: { featureGates: { KubeletPSI: false } } }).it(
      "are left out of the Summary without KubeletPSI",
      async () => {
        const pod = await node.run(pods.idle());
        const levels = await eventually("the pod is measured", async () => {
          const [stats, own] = [await pod.stats(), await pod.containerStats()];
          expect(own.memory?.pageFaults, "its page faults").to.be.above(0);
          return [(await node.summary()).node, stats, own];
        });

        expect(levels.flatMap((level) => RESOURCES.flatMap((resource) => level[resource]?.psi ?? []))).to.deep.equal(
          [],
        );
      },
    );
  });
});
