import { isZero } from "../../parse/config-meaning.js";
import { checkName } from "../checks/name.js";
import { gateDependencies, type Facts } from "../facts/facts.js";
import { nearest, show } from "../diagnostic.js";
import type { KubeletView } from "./kubelet-view.js";

/** Fields that the kubelet refuses while their gate is off. Whether it is off comes from the facts. */
const GATE_OF_FIELD: Record<string, string> = {
  "crashLoopBackOff.maxContainerRestartPeriod": "KubeletCrashLoopBackOffMax",
  enableSystemLogQuery: "NodeLogQuery",
  imageMaximumGCAge: "ImageMaximumGCAge",
  imagePullCredentialsVerificationPolicy: "KubeletEnsureSecretPulledImages",
  "memorySwap.swapBehavior": "NodeSwap",
  seccompDefault: "SeccompDefault",
  serverTLSBootstrap: "RotateKubeletServerCertificate",
  shutdownGracePeriod: "GracefulNodeShutdown",
  shutdownGracePeriodByPodPriority: "GracefulNodeShutdownBasedOnPodPriority",
  tracing: "KubeletTracing",
};

/** Why a gate cannot have this value. One that an earlier minor locked is still locked, or gone. */
export function whyLocked(gates: Facts, name: string, value: unknown): string | undefined {
  const [, state, lock] = gates.about(name)[0]?.split(" ") ?? [];
  return lock && value === (state === "off")
    ? `${gates.owner} has the feature gate ${name} locked ${state}`
    : undefined;
}

function checkGate(view: KubeletView, name: string, value: unknown): void {
  const path = ["featureGates", name];
  const at = view.origin(path);
  if (!at) return;
  const suggest = (): { meant?: string } => ({ meant: nearest(name, view.gates.names()) });
  view.diagnostics.push(...checkName(view.gates, { name, noun: "feature gate", at, severity: "fatal", suggest }));
  if (typeof value === "string") view.refuse([path], `the feature gate ${show(name)} must be true or false`);
  const locked = whyLocked(view.gates, name, value);
  if (locked) view.refuse([path], locked, "Remove it.");
}

function needGate(view: KubeletView, field: string, gate: string, severity: "fatal" | "error" = "fatal"): void {
  if (!view.isGateOff(gate)) return;
  const message = `${field} needs the feature gate ${gate}, which is off in ${view.gates.owner}`;
  view.report(severity, [field], message, `Add featureGates: {${gate}: true}.`);
}

/** From 1.35 a kubelet refuses a gate that is on while one that it depends on is off. */
function checkDependencies(view: KubeletView): void {
  for (const [gate, needed] of Object.entries(gateDependencies(view.version))) {
    const off = view.gates.about(gate)[0] && !view.isGateOff(gate) && needed.find((name) => view.isGateOff(name));
    if (!off) continue;
    const places = [gate, off, "AllAlpha", "AllBeta"].map((name) => ["featureGates", name]);
    const severity = view.gates.isOfThisMinor ? "fatal" : "warning";
    view.report(
      severity,
      places,
      `the feature gate ${gate} is on and needs ${off}, which is off`,
      "Turn both on, or both off.",
    );
  }
}

export function checkGates(view: KubeletView): void {
  for (const [name, value] of view.entries("featureGates")) checkGate(view, name, value);
  checkDependencies(view);
  for (const [field, gate] of Object.entries(GATE_OF_FIELD)) {
    if (!isZero(field, view.value(field))) needGate(view, field, gate);
  }
  if (Math.abs(view.duration("cpuCFSQuotaPeriod", "100ms") - 100) > 0) {
    needGate(view, "cpuCFSQuotaPeriod", "CustomCPUCFSQuotaPeriod");
  }
  if (!["none", "", undefined].includes(view.value("topologyManagerPolicy") as string)) {
    needGate(view, "topologyManagerPolicy", "TopologyManager");
  }
  // These show in /configz and do nothing.
  if (view.value("memoryManagerPolicy") === "Static") needGate(view, "memoryManagerPolicy", "MemoryManager", "error");
  if (view.entries("qosReserved").length > 0) needGate(view, "qosReserved", "QOSReserved", "error");
}
