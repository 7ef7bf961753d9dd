import {
  BUSY_CORES,
  busyPod,
  consistently,
  END_LOAD,
  expect,
  pods,
  podTime,
  present,
  requiring,
  useNode,
  type Summary,
  type TestPod,
} from "nodeproof";
import {
  coresGranted,
  cpuReading,
  cpuSecondsInside,
  cpuSecondsOfCgroup,
  entriesOf,
  selfMeasuringPod,
  untilMeasured,
  untilSampledByCadvisor,
} from "./readings.js";

/** A rate spans two samples. One quota period more or less in a span of a second is a tenth. */
const RATE_TOLERANCE = 0.3;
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

  async function untilTracked(pod: TestPod): Promise<void> {
    await untilSampledByCadvisor(node, pod);
    await untilMeasured("usageNanoCores shows the load", async () => {
      const summary = await node.summary();
      const reported = coresOf(summary, pod);
      // A crowded host gives the pod less than its limit.
      const load = Math.min(BUSY_CORES, await coresGranted(pod));
      const [least, most] = [Math.max(IDLE_CORES, load * (1 - RATE_TOLERANCE)), BUSY_CORES * (1 + RATE_TOLERANCE)];
      for (const [whose, cores] of Object.entries(reported)) {
        expect(cores, `the cores of the ${whose}`).to.be.within(least, most);
      }
    });
  }

  it("usageNanoCores follows a known load up and down", async () => {
    const pod = await node.run(selfMeasuringPod());
    await untilTracked(pod);
    await pod.sh(END_LOAD);

    await untilMeasured("usageNanoCores falls", async () => {
      const { pod: whole, container } = coresOf(await node.summary(), pod);
      expect(Math.max(whole, container), "the cores of the idle pod").to.be.below(IDLE_CORES);
    });
  });

  it("usageNanoCores stays coherent under concurrent callers", async () => {
    const pod = await node.run(selfMeasuringPod());
    await untilTracked(pod);

    const allAgree = async (): Promise<void> => {
      const calls = [false, true, false, true].map((onlyCpuAndMemory) => node.summary({ onlyCpuAndMemory }));
      for (const summary of await Promise.all(calls)) {
        // A rate over the moment between two callers would be nothing or a whole CPU.
        expect(coresOf(summary, pod).container, "the cores").to.be.within(IDLE_CORES, BUSY_CORES * 3);
      }
    };
    // A Summary is costly on a full node, so at the kubelet's own clocks the calls go on for one sampling period only.
    const seconds = (node.realTime ? 1 : 2) * node.periods.housekeeping;
    await consistently("every caller sees the load", allAgree, { seconds });
  });

  it("usageCoreNanoSeconds is the CPU time that the container's processes used", async () => {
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
      await consistently("none falls", async () => expectNoFall(await read()), { seconds: node.periods.housekeeping });
      await node.kubelet.restart();
      await untilSampledByCadvisor(node, pod);
      expectNoFall(await untilMeasured("the pod is measured again", read));
    },
  );

  it("a pod's cumulative CPU keeps what its finished init container used", async () => {
    const script =
      "until [ $(awk '{ print $14 + $15 }' /proc/1/stat) -ge 30 ]; do for i in $(seq 20000); do :; done; done";
    const pod = await node.run(pods.idle({ spec: { initContainers: [pods.container("work", { script })] } }));

    await untilMeasured("the pod has the init container's time", async () => {
      expect(cpuReading((await pod.stats()).cpu, "the pod").seconds).to.be.at.least(0.3);
    });
  });
});
