import { isPlainObject } from "../../base/objects.js";
import { parseCpuSet } from "../../parse/cpuset.js";
import { tryParse } from "../../parse/error.js";
import { parseQuantity } from "../../parse/quantity.js";
import { whyBadTaint } from "../checks/taints.js";
import { chooseFrom, show, showPath } from "../diagnostic.js";
import { isAddress } from "../facts/flags.js";
import { valueAt } from "../paths.js";
import type { KubeletView } from "./kubelet-view.js";

// The values that a kubelet refuses. Its binary does not list them, so the nightly tests try each on a real one.

const CHOICES: Record<string, string[]> = {
  "authorization.mode": ["AlwaysAllow", "Webhook"],
  cgroupDriver: ["cgroupfs", "systemd"],
  configMapAndSecretChangeDetectionStrategy: ["Get", "Cache", "Watch"],
  cpuManagerPolicy: ["none", "static"],
  hairpinMode: ["promiscuous-bridge", "hairpin-veth", "none"],
  "logging.format": ["text", "json"],
  memoryManagerPolicy: ["None", "Static"],
  topologyManagerPolicy: ["none", "best-effort", "restricted", "single-numa-node"],
  topologyManagerScope: ["container", "pod"],
};

const RANGES: Record<string, [lowest: number, highest: number]> = {
  containerLogMaxFiles: [2, Infinity],
  containerLogMaxWorkers: [1, Infinity],
  eventBurst: [0, Infinity],
  eventRecordQPS: [0, Infinity],
  healthzPort: [0, 65_535],
  imageGCHighThresholdPercent: [0, 100],
  imageGCLowThresholdPercent: [0, 100],
  iptablesDropBit: [0, 31],
  iptablesMasqueradeBit: [0, 31],
  kubeAPIBurst: [0, Infinity],
  kubeAPIQPS: [0, Infinity],
  maxOpenFiles: [0, Infinity],
  maxParallelImagePulls: [1, Infinity],
  maxPods: [0, Infinity],
  nodeLeaseDurationSeconds: [0, Infinity],
  nodeStatusMaxImages: [-1, Infinity],
  oomScoreAdj: [-1000, 1000],
  podsPerCore: [0, Infinity],
  port: [0, 65_535],
  readOnlyPort: [0, 65_535],
  registryBurst: [0, Infinity],
  registryPullQPS: [0, Infinity],
};

/** In seconds. Where a zero stands for the default, it is allowed too. */
const DURATIONS: Record<string, { lowest: number; highest?: number; allowsZero?: true }> = {
  containerLogMonitorInterval: { lowest: 3 },
  "crashLoopBackOff.maxContainerRestartPeriod": { lowest: 1, highest: 300 },
  imageMaximumGCAge: { lowest: 0 },
  imageMinimumGCAge: { lowest: 0 },
  shutdownGracePeriod: { lowest: 1, allowsZero: true },
  shutdownGracePeriodCriticalPods: { lowest: 1, allowsZero: true },
};

const RESOURCES = ["cpu", "memory", "ephemeral-storage", "pid"];
const ENFORCED = [
  "pods",
  "none",
  ...["system", "kube"].flatMap((a) => [`${a}-reserved`, `${a}-reserved-compressible`]),
];
/** Wider than any one release, whose kubelet has the last word. */
const NAMESPACED_SYSCTL = /^(kernel[./](shm|msg|sem|domainname)|(fs[./]mqueue|net|user)[./])[\w./-]*\*?$/;
const QUANTITY_FIX = "Write a number and a suffix, such as 500m, 512Mi or 1G.";

function checkChoice(view: KubeletView, field: string, value: unknown, choices: string[]): void {
  if (typeof value !== "string" || value === "" || choices.includes(value)) return;
  view.refuse([field], `the kubelet refuses ${field}: ${show(value)}`, chooseFrom(value, choices));
}

/** A quantity of bytes with the suffix m is in thousandths of a byte. */
export function checkMegabytes(view: KubeletView, path: string[], value: unknown): void {
  if (typeof value !== "string" || !/^[\d.]+m$/.test(value)) return;
  view.report("warning", [path], `${showPath(path)}: ${value} is in thousandths of a byte`, "Write Mi for megabytes.");
}

function checkReservations(view: KubeletView, field: string): void {
  for (const [resource, value] of view.entries(field)) {
    const path = [field, resource];
    if (!RESOURCES.includes(resource)) {
      view.refuse([path], `${field} cannot reserve ${show(resource)}`, chooseFrom(resource, RESOURCES));
    } else if (!(view.quantity(path) >= 0)) {
      view.refuse([path], `${showPath(path)} must be a quantity, not ${show(value)}`, QUANTITY_FIX);
    } else if (resource !== "cpu") checkMegabytes(view, path, value);
  }
}

const textsIn = (view: KubeletView, field: string): string[] =>
  view.list(field).filter((item) => typeof item === "string");

/** The kubelet starts without such an address, and /configz still shows it. */
function checkNameServers(view: KubeletView): void {
  for (const address of textsIn(view, "clusterDNS").filter((text) => !isAddress(text))) {
    const message = `clusterDNS holds ${show(address)}, which is no IP address, so the kubelet drops it`;
    view.report("error", ["clusterDNS"], message, "Write a list with one bare IP address in each item.");
  }
}

/** The kubelet's validation wants an absolute path, but its loader has by then made one, in a place that nobody chose. */
function checkLogsFolder(view: KubeletView): void {
  const folder = view.value("podLogsDir");
  if (typeof folder !== "string" || folder === "" || /^([/\\]|[a-z]:)/i.test(folder)) return;
  const message = `podLogsDir must be an absolute path: ${show(folder)} silently puts the logs beside the kubelet's config file`;
  view.refuse(["podLogsDir"], message, "Write the whole path, such as /var/log/pods.");
}

function checkSysctls(view: KubeletView): void {
  const field = "allowedUnsafeSysctls";
  for (const name of textsIn(view, field).filter((text) => !NAMESPACED_SYSCTL.test(text))) {
    const fix =
      "Name one sysctl an item, under net, kernel.shm*, kernel.msg*, kernel.sem or fs.mqueue. Set others on the node.";
    view.refuse([field], `${field} holds ${show(name)}, which is not a namespaced sysctl`, fix);
  }
}

function checkDurations(view: KubeletView): void {
  for (const [field, { lowest, highest = Infinity, allowsZero }] of Object.entries(DURATIONS)) {
    const seconds = view.duration(field) / 1000;
    if (view.value(field) === undefined || (allowsZero && seconds === 0)) continue;
    const range = highest === Infinity ? `at least ${lowest}s` : `from ${lowest}s to ${highest}s`;
    if (seconds < lowest || seconds > highest)
      view.refuse([field], `${field} must be ${range}, not ${show(view.value(field))}`);
  }
}

function checkReservedMemory(view: KubeletView): void {
  const field = "reservedMemory";
  const seen = new Set<string>();
  for (const node of view.isGateOff("MemoryManager") ? [] : view.list(field)) {
    const limits = valueAt(node, ["limits"]);
    for (const [resource, amount] of isPlainObject(limits) ? Object.entries(limits) : []) {
      const what = `${show(resource)} on NUMA node ${show(valueAt(node, ["numaNode"]) ?? 0)}`;
      if (!/^(memory$|hugepages-)/.test(resource))
        view.refuse([field], `${field} cannot reserve ${what}`, "Use memory, or hugepages-SIZE.");
      else if (seen.has(what)) view.refuse([field], `${field} reserves ${what} twice`, "Remove one.");
      else if (tryParse(() => parseQuantity(amount as string)) === 0)
        view.refuse([field], `${field} reserves no ${what}`, "Remove the entry.");
      seen.add(what);
    }
  }
}

/** Values that are wrong whatever the other fields say. */
export function checkValues(view: KubeletView): void {
  for (const [field, choices] of Object.entries(CHOICES)) checkChoice(view, field, view.value(field), choices);
  for (const item of view.list("enforceNodeAllocatable")) checkChoice(view, "enforceNodeAllocatable", item, ENFORCED);
  if (!view.isGateOff("NodeSwap")) {
    const behaviours = ["LimitedSwap", view.version.is("<1.30") ? "UnlimitedSwap" : "NoSwap"];
    checkChoice(view, "memorySwap.swapBehavior", view.value("memorySwap.swapBehavior"), behaviours);
  }
  for (const [field, [lowest, highest]] of Object.entries(RANGES)) {
    const value = view.number(field);
    const range = highest === Infinity ? `at least ${lowest}` : `from ${lowest} to ${highest}`;
    if (value < lowest || value > highest) view.refuse([field], `${field} must be ${range}, not ${value}`);
  }
  const throttling = view.number("memoryThrottlingFactor");
  if (throttling <= 0 || throttling > 1)
    view.refuse(["memoryThrottlingFactor"], `memoryThrottlingFactor must be above 0 and at most 1, not ${throttling}`);
  checkDurations(view);
  checkReservedMemory(view);
  checkNameServers(view);
  checkLogsFolder(view);
  checkSysctls(view);
  for (const why of view.list("registerWithTaints").map(whyBadTaint)) {
    if (why) view.refuse(["registerWithTaints"], why.message, why.fix);
  }
  checkReservations(view, "kubeReserved");
  checkReservations(view, "systemReserved");
  const [cpus, logSize] = [view.value("reservedSystemCPUs"), view.value("containerLogMaxSize")];
  if (typeof cpus === "string" && !tryParse(() => parseCpuSet(cpus))) {
    const message = `reservedSystemCPUs must be a list of CPUs, not ${show(cpus)}`;
    view.refuse(["reservedSystemCPUs"], message, 'Write CPU numbers and ranges, such as "0,2-3".');
  }
  if (logSize && Number.isNaN(view.quantity("containerLogMaxSize"))) {
    view.refuse(["containerLogMaxSize"], `containerLogMaxSize must be a quantity, not ${show(logSize)}`, QUANTITY_FIX);
  }
  checkMegabytes(view, ["containerLogMaxSize"], logSize);
}
