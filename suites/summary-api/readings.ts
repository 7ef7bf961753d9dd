import {
  eventually,
  present,
  type CpuStats,
  type PodStats,
  type Summary,
  type TestNode,
  type TestPod,
} from "nodeproof";
import { CADVISOR, expectAnswer, untilScraped } from "../metrics/endpoints.js";
import { runtimeIdOf } from "../support/workloads.js";
import { secondsOf } from "../support/units.js";

/** Polls until the check holds. That takes a few sampling periods, or a minute if cAdvisor missed the container's start. */
export function untilMeasured<T>(what: string, check: () => T | Promise<T>): Promise<T> {
  return eventually(what, check, { within: 90 });
}

export function entriesOf({ pods }: Summary, pod: TestPod): PodStats[] {
  return pods.filter(({ podRef }) => podRef.name === pod.name && podRef.namespace === pod.namespace);
}

/** Until cAdvisor has a sample the kubelet gives the runtime's, and the CPU figures may fall at the change-over. */
export function untilSampledByCadvisor(node: TestNode, pod: TestPod): Promise<unknown> {
  return untilScraped(node, CADVISOR, `has ${pod.name}`, (scrape) => expectAnswer(scrape, CADVISOR, pod));
}

export interface CpuReading {
  at: number;
  seconds: number;
}

export function cpuReading(cpu: CpuStats | undefined, whose: string): CpuReading {
  const nanoseconds = present(cpu?.usageCoreNanoSeconds, `the cumulative CPU of ${whose}`);
  return { at: secondsOf(cpu?.time), seconds: nanoseconds / 1e9 };
}

/** The CPU time of a container's process 1 and its live children, as its own /proc has it. */
export async function cpuSecondsInside(pod: TestPod): Promise<number> {
  const ticks = await pod.sh("cat /proc/[0-9]*/stat 2>/dev/null | awk '{ sum += $14 + $15 } END { print sum }'");
  return Number(ticks) / 100;
}

/** The CPU time of all processes that a container has ever had, as its own cgroup shows it. */
export async function cpuSecondsOfCgroup(pod: TestPod): Promise<number> {
  const v2 = `awk '$1 == "usage_usec" { print $2 "000" }' cpu.stat`;
  return Number(await pod.sh(`cd /sys/fs/cgroup; cat cpuacct/cpuacct.usage 2>/dev/null || ${v2}`)) / 1e9;
}

/** The cores that a container's processes have had since its start. It is read from outside, as an exec would use some. */
export async function coresGranted(node: TestNode, pod: TestPod): Promise<number> {
  const id = await runtimeIdOf(pod);
  const script = `cat /proc/uptime $(grep -ls "$1" /proc/[0-9]*/cgroup | sed 's/cgroup$/stat/') 2>/dev/null | awk '
    NR == 1 { now = start = $1 * 100; next }
    { used += $14 + $15; if ($22 < start) start = $22 }
    END { print used / (now - start) }'`;
  return Number(await node.sh(script, id));
}
