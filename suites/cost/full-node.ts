// One round of a comparison: a new kubelet fills its node with pods, idles, and empties it again.
import {
  consistently,
  eventually,
  expect,
  present,
  type Measure,
  type Pod,
  type TestNode,
  type TestPod,
} from "nodeproof";
import { goroutines, liveHeap } from "./readers/go-runtime.js";
import { series, traffic, type Traffic } from "./readers/metrics.js";
import { cgroups, descriptors, mounts, usage } from "./readers/on-node.js";
import { increaseOf, scaled, sumOf, totalOf, type Tally } from "./readers/tally.js";
import { BY_TCP, PATIENT_PROBE, remove, serverPod } from "./workloads.js";

const IDLE_SECONDS = 5;

/** What makes a node full, and lets an idle kubelet sync each pod within the time that it is watched. */
export const FULL_NODE = { podsPerCore: 5, maxPods: 50, syncFrequency: "3s" };

/** Requests that a clock sends, so that a pod which starts slowly would seem to cost more of them. */
const BY_THE_CLOCK = ["PUT", "list_containers", "list_podsandbox", "list_images", "status", "version"];

export type Figure = Pick<Measure, "name" | "unit" | "resolution" | "dependsOnLoad"> & { value: number | Tally };

type Meters = Traffic & { cpuSeconds: number; at: number };

async function meters(node: TestNode): Promise<Meters> {
  const [sent, { cpuSeconds }] = await Promise.all([traffic(node), usage(node)]);
  return { ...sent, cpuSeconds, at: performance.now() / 1000 };
}

function ofPods(tally: Tally): Tally {
  return new Map([...tally].filter(([name]) => !BY_THE_CLOCK.includes(name)));
}

/** The kubelet sends its events, and some statuses, a little after the state that a spec has waited for. */
async function settledMeters(node: TestNode): Promise<Meters> {
  let last: number | undefined;
  const settled = async (): Promise<Meters> => {
    const now = await meters(node);
    const before = last;
    last = totalOf(now.events) + totalOf(ofPods(now.writes));
    expect(last, "its events and writes").to.equal(before);
    return now;
  };
  return eventually("the kubelet has sent its events and statuses", settled);
}

function podsOn(node: TestNode): Promise<Pod[]> {
  return node.api.list(`/api/v1/pods?fieldSelector=spec.nodeName%3D${node.name}`);
}

async function roomOn(node: TestNode): Promise<number> {
  const others = await podsOn(node);
  const cores = Number(present((await node.object()).status?.capacity?.cpu, "the node's CPUs"));
  return Math.min(FULL_NODE.podsPerCore * cores, FULL_NODE.maxPods) - others.length;
}

async function timedStart(node: TestNode, sources: string): Promise<{ pod: TestPod; seconds: number }> {
  const livenessProbe = { ...PATIENT_PROBE, ...BY_TCP, initialDelaySeconds: 2 };
  const pod = await node.submit(serverPod(sources, { livenessProbe }));
  const created = performance.now();
  await pod.untilRunning();
  return { pod, seconds: (performance.now() - created) / 1000 };
}

export function totalIn(value: Figure["value"]): number {
  return typeof value === "number" ? value : totalOf(value);
}

/** A pass of one of the kubelet's loops may hold files or memory just as it is read, which would widen the spread. */
async function lesserOf(read: () => Promise<Figure["value"]>): Promise<Figure["value"]> {
  const [first, second] = [await read(), await read()];
  return totalIn(first) <= totalIn(second) ? first : second;
}

/** What the kubelet holds while its node is full. */
async function holdings(node: TestNode): Promise<Figure[]> {
  const { residentBytes } = await usage(node);
  const counted = async (name: string, read: (node: TestNode) => Promise<Tally>): Promise<Figure> => ({
    name: `${name} of a full node`,
    unit: "count",
    resolution: 2,
    value: await lesserOf(() => read(node)),
  });
  return [
    { name: "live heap of a full node", unit: "bytes", value: await lesserOf(() => liveHeap(node)) },
    await counted("goroutines", goroutines),
    await counted("descriptors", descriptors),
    await counted("mounts", mounts),
    await counted("cgroups", cgroups),
    await counted("metric series", series),
    { name: "resident memory of a full node", unit: "bytes", dependsOnLoad: true, value: residentBytes },
  ];
}

const TRAFFIC: [key: keyof Traffic, name: string][] = [
  ["writes", "API writes"],
  ["calls", "CRI calls"],
  ["events", "events"],
];

export async function fillAndEmpty(node: TestNode, sources: string): Promise<Figure[]> {
  const count = await roomOn(node);
  const empty = await settledMeters(node);
  const starts = await Promise.all(Array.from({ length: count }, () => timedStart(node, sources)));
  const pods = starts.map(({ pod }) => pod);
  const full = await settledMeters(node);
  const areRunning = async (): Promise<void> => {
    const phases = (await podsOn(node))
      .filter(({ metadata }) => metadata?.namespace === node.namespace)
      .map(({ status }) => status?.phase);
    expect(phases, "their phases").to.eql(pods.map(() => "Running"));
  };
  await consistently("the pods are left running", areRunning, { seconds: IDLE_SECONDS });
  const rested = await meters(node);
  const held = await holdings(node);
  const read = await meters(node);
  await remove(node, pods);
  const emptied = await settledMeters(node);

  const forEachPod = (key: keyof Traffic): Tally =>
    scaled(ofPods(sumOf(increaseOf(empty[key], full[key]), increaseOf(read[key], emptied[key]))), 1 / count);
  const aMinute = 60 / (rested.at - full.at);
  const cpuSeconds = full.cpuSeconds - empty.cpuSeconds + emptied.cpuSeconds - read.cpuSeconds;
  const latencies = starts.map(({ seconds }) => seconds).sort((a, b) => a - b);
  return [
    ...TRAFFIC.map(([key, name]): Figure => ({ name: `${name} for each pod`, unit: "count", value: forEachPod(key) })),
    ...TRAFFIC.map(([key, name]): Figure => ({
      name: `${name} in an idle minute`,
      unit: "count",
      resolution: 60 / IDLE_SECONDS,
      value: scaled(increaseOf(full[key], rested[key]), aMinute),
    })),
    ...held,
    { name: "CPU time for each pod", unit: "seconds", dependsOnLoad: true, value: cpuSeconds / count },
    {
      name: "CPU time in an idle minute",
      unit: "seconds",
      dependsOnLoad: true,
      value: (rested.cpuSeconds - full.cpuSeconds) * aMinute,
    },
    { name: "median start of a pod", unit: "seconds", dependsOnLoad: true, value: latencies[Math.floor(count / 2)]! },
  ];
}
