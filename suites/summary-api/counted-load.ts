// What a busy container's own cgroup counted, to hold the kubelet's rates against. An exec would add to that load.
import { busyPod, eventually, expect, type Pod, type TestNode, type TestPod } from "nodeproof";
import { BUSY_CORES } from "../support/busy-pods.js";

/** cAdvisor's rates span a second or more, so each lies between the lowest and the highest rate of a second. */
const SPAN_SECONDS = 1;

const LOG_USAGE = `load=$!
while kill -0 $load 2>/dev/null; do
  read -r uptime rest </proc/uptime
  if [ -e /sys/fs/cgroup/cpuacct/cpuacct.usage ]; then read -r used </sys/fs/cgroup/cpuacct/cpuacct.usage
  else read -r name used </sys/fs/cgroup/cpu.stat; used=\${used}000; fi
  echo "$uptime $used ns"
  sleep 0.25
done &`;

interface Usage {
  at: number;
  seconds: number;
}

/** The lowest and the highest rate, in cores. */
export interface Counted {
  least: number;
  most: number;
}

/** A busy pod that logs its cgroup's CPU time for as long as its load runs. */
export function selfCountingPod(): Pod {
  return busyPod(BUSY_CORES, LOG_USAGE);
}

function usageAfter(pod: TestPod, moment: number): Promise<{ usage: Usage[]; now: number }> {
  return eventually(`${pod.name} has logged its CPU time`, async () => {
    const lines = [...(await pod.logs()).matchAll(/^(\S+) (\d+) ns$/gm)];
    const usage = lines.map(([, at, nanoseconds]) => ({ at: Number(at), seconds: Number(nanoseconds) / 1e9 }));
    const now = usage.at(-1)?.at ?? 0;
    expect(now, "the time of its last line").to.be.above(Math.max(moment, (usage[0]?.at ?? 0) + SPAN_SECONDS));
    return { usage, now };
  });
}

/** Takes readings from the kubelet, and returns them with what the cgroup counted over the time that they can span. */
export async function countedDuring<T>(node: TestNode, pod: TestPod, read: () => Promise<T>): Promise<[T, Counted]> {
  // A sample may be a period old, and its rate reaches back by another.
  const from = (await usageAfter(pod, 0)).now - 2 * node.periods.housekeeping;
  const readings = await read();
  const { usage } = await usageAfter(pod, (await usageAfter(pod, 0)).now);
  const rates = usage.flatMap((start) => {
    const end = usage.find(({ at }) => at >= start.at + SPAN_SECONDS);
    return end && end.at >= from ? (end.seconds - start.seconds) / (end.at - start.at) : [];
  });
  return [readings, { least: Math.min(...rates), most: Math.max(...rates) }];
}
