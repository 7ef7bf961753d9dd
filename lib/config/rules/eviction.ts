import { chooseFrom, listOf, show, showPath } from "../diagnostic.js";
import type { KubeletView } from "./kubelet-view.js";
import { checkMegabytes } from "./values.js";

const FILE_SYSTEMS = ["nodefs", "imagefs", "containerfs"];
const SIGNALS = [
  ...["memory", "allocatableMemory", "pid"].map((resource) => `${resource}.available`),
  ...FILE_SYSTEMS.flatMap((system) => [`${system}.available`, `${system}.inodesFree`]),
];
const DEFAULT_THRESHOLDS = {
  "memory.available": "100Mi",
  "nodefs.available": "10%",
  "nodefs.inodesFree": "5%",
  "imagefs.available": "15%",
};
const AMOUNT_FIX = 'Write an amount such as "200Mi" or a share such as "10%". "0%" turns a threshold off.';

function checkEntry(view: KubeletView, field: string, signal: string, value: unknown): void {
  const path = [field, signal];
  if (!SIGNALS.includes(signal)) {
    return view.refuse([path], `${field} has no signal ${show(signal)}`, chooseFrom(signal, SIGNALS));
  }
  if (typeof value !== "string") return;
  if (field === "evictionSoftGracePeriod") {
    if (view.duration(path) >= 0) return;
    return view.refuse([path], `${showPath(path)} must be a duration, not ${show(value)}`, "Write it as 30s or 1m30s.");
  }
  const mayBeZero = field === "evictionMinimumReclaim";
  const share = /^[\d.]+%$/.test(value) ? Number(value.slice(0, -1)) : NaN;
  const isValid = share <= 100 || view.quantity(path) > 0 || (mayBeZero && view.quantity(path) === 0);
  if (!isValid) view.refuse([path], `the kubelet refuses ${showPath(path)}: ${show(value)}`, AMOUNT_FIX);
  checkMegabytes(view, path, value);
}

function checkGracePeriods(view: KubeletView): void {
  for (const [signal, value] of view.entries("evictionSoft")) {
    const isOff = value === "0%" || value === "100%";
    if (isOff || !SIGNALS.includes(signal) || view.value(["evictionSoftGracePeriod", signal])) continue;
    const fix = `Add evictionSoftGracePeriod: {${signal}: 1m}.`;
    view.refuse([["evictionSoft", signal]], `the soft threshold on ${signal} has no grace period`, fix);
  }
}

function checkDroppedDefaults(view: KubeletView): void {
  if (!view.value("evictionHard") || view.value("mergeDefaultEvictionSettings") === true) return;
  const isOffByKind = (signal: string): boolean =>
    view.value(["evictionHard", signal]) === "0%" && !view.origin(["evictionHard", signal]);
  const defaults = Object.entries(DEFAULT_THRESHOLDS);
  const dropped = defaults.filter(([signal]) => !view.value(["evictionHard", signal]) || isOffByKind(signal));
  if (dropped.length === 0) return;
  const thresholds = listOf(dropped.map(([signal, amount]) => `${signal}<${amount}`));
  const isKinds = defaults.some(([signal]) => isOffByKind(signal));
  const cause = isKinds ? "kind turns off the default thresholds" : "evictionHard replaces all the default thresholds";
  const orMerge =
    !isKinds && view.has("mergeDefaultEvictionSettings") ? ", or set mergeDefaultEvictionSettings: true" : "";
  const message = `${cause}, so these are silently dropped: ${thresholds}`;
  view.report("warning", ["evictionHard"], message, `List those that you want to keep${orMerge}.`);
}

export function checkEviction(view: KubeletView): void {
  for (const field of ["evictionHard", "evictionSoft", "evictionSoftGracePeriod", "evictionMinimumReclaim"]) {
    for (const [signal, value] of view.entries(field)) checkEntry(view, field, signal, value);
  }
  checkGracePeriods(view);
  checkDroppedDefaults(view);
}
