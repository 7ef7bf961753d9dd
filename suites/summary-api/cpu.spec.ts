import {
  busyPod,
  check,
  consistently,
  expect,
  pods,
  present,
  requiring,
  useNode,
  type Summary,
  type TestPod,
} from "nodeproof";
import { CPU_QUOTA, OWN_CONTAINERS } from "../support/assumptions.js";
import { BUSY_CORES, END_LOAD } from "../support/busy-pods.js";
import { CGROUPS } from "../support/labels.js";
import { podTime } from "../support/pod-time.js";
import { countedDuring, selfCountingPod, type Counted } from "./counted-load.js";
import {
  cpuReading,
  cpuSecondsInside,
  cpuSecondsOfCgroup,
  entriesOf,
  untilMeasured,
  untilSampledByCadvisor,
} from "./readings.js";

/** The load runs in one burst for each quota period, and one burst more or less in a second is a tenth. */
const RATE_TOLERANCE = 0.15;
const IDLE_CORES = BUSY_CORES / 10;

describe("SummaryAPI", () => {
  const node = useNode({ access: "pods", early: true });

  function coresOf(summary: Summary, pod: TestPod): { pod: number; container: number } {
    const [stats] = entriesOf(summary, pod);
    return {
      pod: present(stats?.cpu?.usageNanoCores, "the pod's usageNanoCores") / 1e9,
      container: present(stats?.containers?.[0]?.cpu?.usageNanoCores, "the container's usageNanoCores") / 1e9,
    };
  }

  function checkRate(whose: string, cores: number, { least, most }: Counted): void {
    check(`the cores of the ${whose}`, cores, (it) =>
      it.to.be.within(least * (1 - RATE_TOLERANCE), most * (1 + RATE_TOLERANCE)),
    );
  }

  /** A second in which the host gave the load nothing would let any low rate pass, so it waits for a steady load. */
  async function untilTracked(pod: TestPod): Promise<void> {
    await untilSampledByCadvisor(node, pod);
    await untilMeasured("usageNanoCores shows the load", async () => {
      const [reported, counted] = await countedDuring(node, pod, async () => coresOf(await node.summary(), pod));
      expect(counted.least / counted.most, "the load's slowest second against its fastest").to.be.above(0.6);
      for (const [whose, cores] of Object.entries(reported)) checkRate(whose, cores, counted);
    });
  }

  requiring({ ...CGROUPS, assumes: { ...OWN_CONTAINERS.assumes, ...CPU_QUOTA.assumes } }).it(
    "usageNanoCores follows a known load up and down",
    async () => {
      const pod = await node.run(selfCountingPod());
      await untilTracked(pod);
      await pod.sh(END_LOAD);

      await untilMeasured("usageNanoCores falls", async () => {
        const { pod: whole, container } = coresOf(await node.summary(), pod);
        expect(Math.max(whole, container), "the cores of the idle pod").to.be.below(IDLE_CORES);
      });
    },
  );

  requiring({ assumes: { ...OWN_CONTAINERS.assumes, ...CPU_QUOTA.assumes } }).it(
    "usageNanoCores stays coherent under concurrent callers",
    async () => {
      const pod = await node.run(selfCountingPod());
      await untilTracked(pod);

      const rates: number[] = [];
      const callTogether = async (): Promise<void> => {
        const calls = [false, true, false, true].map((onlyCpuAndMemory) => node.summary({ onlyCpuAndMemory }));
        rates.push(...(await Promise.all(calls)).map((summary) => coresOf(summary, pod).container));
      };
      // A Summary is costly on a full node, so at the kubelet's own clocks the calls go on for one sampling period only.
      const seconds = (node.realTime ? 1 : 2) * node.periods.housekeeping;
      const [, counted] = await countedDuring(node, pod, () =>
        consistently("every caller gets a rate", callTogether, { seconds }),
      );

      const range = (values: number[]): string =>
        `${Math.min(...values).toFixed(3)} to ${Math.max(...values).toFixed(3)}`;
      node.note(
        `The kubelet gave ${range(rates)} cores, and the cgroup counted ${range([counted.least, counted.most])}.`,
      );
      // A rate over the moment between two callers would be nothing or a whole CPU.
      for (const cores of rates) checkRate("container", cores, counted);
    },
  );

  requiring(CGROUPS).it("usageCoreNanoSeconds is the CPU time that the container's processes used", async () => {
    const pod = await node.run(busyPod());
    const used = await untilMeasured("the container has worked", async () => {
      const seconds = await cpuSecondsInside(pod);
      expect(seconds, "its CPU time").to.be.above(0.6);
      return seconds;
    });
    const measured = await podTime(pod);
    const reported = await untilMeasured("the Summary catches up", async () => {
      const { at, seconds } = cpuReading((await pod.containerStats()).cpu, "the container");
      expect(at, "the time of its sample").to.be.above(measured);
      expect(seconds, "the reported CPU time").to.be.at.least(used);
      return seconds;
    });

    // The cgroup also paid for the start of the container and for each exec.
    expect(reported, "the reported CPU time").to.be.at.most(await cpuSecondsOfCgroup(pod));
  });

  requiring({ access: "exclusive", labels: ["Disruptive"] }).it(
    "cumulative CPU never falls, not even across a restart of the kubelet",
    async () => {
      const [pod, leaver] = await Promise.all([node.run(busyPod()), node.run(busyPod())]);
      const highest = new Map<string, number>();
      const read = async (): Promise<Record<string, number>> => {
        const summary = await node.summary();
        const [stats] = entriesOf(summary, pod);
        const levels = Object.entries({ node: summary.node, pod: stats, container: stats?.containers?.[0] });
        return Object.fromEntries(levels.map(([whose, level]) => [whose, cpuReading(level?.cpu, whose).seconds]));
      };
      const expectNoFall = (readings: Record<string, number>): void => {
        for (const [whose, seconds] of Object.entries(readings)) {
          expect(seconds, `the CPU time of the ${whose}`).to.be.at.least(highest.get(whose) ?? 0);
          highest.set(whose, seconds);
        }
      };

      await untilSampledByCadvisor(node, pod);
      expectNoFall(await untilMeasured("the pod is measured", read));
      await leaver.delete();
      await consistently("none falls", async () => expectNoFall(await read()), {
        until: () => leaver.untilGone(),
        seconds: node.periods.housekeeping,
      });
      await node.kubelet.restart();
      await untilSampledByCadvisor(node, pod);
      expectNoFall(await untilMeasured("the pod is measured again", read));
    },
  );

  requiring(CGROUPS).it("a pod's cumulative CPU keeps what its finished init container used", async () => {
    const script =
      "until [ $(awk '{ print $14 + $15 }' /proc/1/stat) -ge 30 ]; do for i in $(seq 20000); do :; done; done";
    const pod = await node.run(pods.idle({ spec: { initContainers: [pods.container("work", { script })] } }));

    await untilMeasured("the pod has the init container's time", async () => {
      expect(cpuReading((await pod.stats()).cpu, "the pod").seconds).to.be.at.least(0.3);
    });
  });
});
