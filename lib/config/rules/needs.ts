import { show } from "../diagnostic.js";
import { valueAt } from "../paths.js";
import { parseQuantity } from "../../parse/quantity.js";
import { tryParse } from "../../parse/error.js";
import type { KubeletView } from "./kubelet-view.js";

// Settings that need, or rule out, one another. The nightly tests try each on a real kubelet.

function checkCpuManager(view: KubeletView): void {
  const isStatic = view.value("cpuManagerPolicy") === "static";
  const reserved = view.quantity("kubeReserved.cpu") + view.quantity("systemReserved.cpu");
  const hasCpuList = (view.value("reservedSystemCPUs") ?? "") !== "";
  if (isStatic && !hasCpuList && reserved === 0) {
    const fix = "Set reservedSystemCPUs, or kubeReserved.cpu or systemReserved.cpu above zero.";
    view.refuse(
      ["cpuManagerPolicy"],
      "cpuManagerPolicy static needs a CPU reservation, or the kubelet never starts",
      fix,
    );
  }
  if ((view.value("cpuManagerPolicy") || "none") === "none" && view.entries("cpuManagerPolicyOptions").length > 0) {
    view.refuse(["cpuManagerPolicyOptions"], "cpuManagerPolicyOptions needs cpuManagerPolicy: static");
  }
  for (const owner of hasCpuList ? ["kubeReserved", "systemReserved"] : []) {
    if (view.value(`${owner}Cgroup`)) {
      view.refuse(["reservedSystemCPUs"], `reservedSystemCPUs cannot be used with ${owner}Cgroup`, "Remove one.");
    }
    if (view.value(`${owner}.cpu`)) {
      view.report("warning", [`${owner}.cpu`], `reservedSystemCPUs takes the place of ${owner}.cpu`, "Remove one.");
    }
  }
}

function checkMemoryManager(view: KubeletView): void {
  if (view.value("memoryManagerPolicy") !== "Static" || view.isGateOff("MemoryManager")) return;
  const rule = "Its memory must add up to kubeReserved, systemReserved and evictionHard's memory.available together.";
  if (!view.value("reservedMemory")) {
    return view.refuse(["memoryManagerPolicy"], "memoryManagerPolicy Static needs reservedMemory", rule);
  }
  const amounts = view.list("reservedMemory").map((node) => (valueAt(node, ["limits", "memory"]) ?? 0) as string);
  const given = amounts.reduce((sum, amount) => sum + (tryParse(() => parseQuantity(amount)) ?? NaN), 0);
  const path = ["evictionHard", "memory.available"];
  const usesDefault = !view.value("evictionHard") || (view.value("mergeDefaultEvictionSettings") && !view.value(path));
  const threshold = usesDefault ? parseQuantity("100Mi") : view.quantity(path);
  const needed = view.quantity("kubeReserved.memory") + view.quantity("systemReserved.memory") + threshold;
  if (amounts.length > 0 && Math.abs(given - needed) >= 1) {
    view.refuse(["reservedMemory"], `reservedMemory holds ${given / 2 ** 20}Mi, not ${needed / 2 ** 20}Mi`, rule);
  }
}

function checkCgroups(view: KubeletView): void {
  const field = "enforceNodeAllocatable";
  const enforced = view.value(field) ? view.list(field) : ["pods"];
  for (const owner of ["kube", "system"]) {
    const items = [`${owner}-reserved`, `${owner}-reserved-compressible`];
    if (items.every((name) => enforced.includes(name)))
      view.refuse([field], `${field} cannot hold both ${items.join(" and ")}`, "Remove one.");
    const item = items.find((name) => enforced.includes(name));
    if (item && !view.value(`${owner}ReservedCgroup`)) {
      view.refuse([field], `enforcing ${owner}-reserved needs ${owner}ReservedCgroup`, "Name a cgroup that exists.");
    }
  }
  const twice = enforced.find((name, index) => enforced.indexOf(name) !== index);
  // Earlier kubelets read the list as a set.
  if (twice && view.version.is(">=1.31")) view.refuse([field], `${field} holds ${show(twice)} twice`, "Remove one.");
  if (enforced.includes("none") && enforced.length > 1) view.refuse([field], `in ${field}, none must stand alone`);
  if (view.value("cgroupsPerQOS") === false && enforced.some((name) => name !== "none")) {
    view.refuse(["cgroupsPerQOS"], `cgroupsPerQOS: false needs an empty ${field}`, `Add ${field}: [].`);
  }
  if (view.value("systemCgroups") && !view.value("cgroupRoot")) {
    view.refuse(["systemCgroups"], "systemCgroups needs cgroupRoot");
  }
}

function checkImages(view: KubeletView): void {
  const thresholds = ["imageGCLowThresholdPercent", "imageGCHighThresholdPercent"] as const;
  const [low, high] = [view.number(thresholds[0], 80), view.number(thresholds[1], 85)];
  if (low >= high) {
    view.refuse([...thresholds], `${thresholds[0]} (${low}) must be below ${thresholds[1]} (${high})`, "Set both.");
  }
  const oldest = view.duration("imageMaximumGCAge");
  if (oldest > 0 && oldest <= (view.duration("imageMinimumGCAge") || 120_000)) {
    view.refuse(["imageMaximumGCAge"], "imageMaximumGCAge must be above imageMinimumGCAge, which is 2m by default");
  }
  if (view.value("serializeImagePulls") === true && view.number("maxParallelImagePulls") > 1) {
    view.refuse(["maxParallelImagePulls"], "maxParallelImagePulls above 1 needs serializeImagePulls: false");
  }
}

function checkShutdown(view: KubeletView): void {
  const [whole, critical] = ["shutdownGracePeriod", "shutdownGracePeriodCriticalPods"] as const;
  if (view.isGateOff("GracefulNodeShutdown")) return;
  if (view.duration(critical) > view.duration(whole)) {
    view.refuse([critical], `${critical} is part of ${whole}, and cannot be longer`, `Raise ${whole}.`);
  }
  if (view.list("shutdownGracePeriodByPodPriority").length > 0 && view.duration(whole) > 0) {
    view.refuse([whole], `${whole} cannot be used with shutdownGracePeriodByPodPriority`, "Remove one.");
  }
}

export function checkNeeds(view: KubeletView): void {
  for (const check of [checkCpuManager, checkMemoryManager, checkCgroups, checkImages, checkShutdown]) check(view);
  if (view.value("enableSystemLogQuery") === true && view.value("enableSystemLogHandler") === false) {
    view.refuse(["enableSystemLogQuery"], "enableSystemLogQuery needs enableSystemLogHandler");
  }
}
