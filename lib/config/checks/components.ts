import type { KubernetesVersion } from "../../model/version.js";
import { checkName } from "./name.js";
import type { Scene } from "./patches.js";
import { valueAt } from "../paths.js";
import { argsByName } from "../kind/extra-args.js";
import { factsOf } from "../facts/facts.js";
import { editsBetween, nearest, show, type Diagnostic } from "../diagnostic.js";
import { pairsOf, typedValue } from "../facts/flags.js";
import { placeOf, type SimulatedNode } from "../kind/nodes.js";
import type { Located } from "../read/located.js";
import { whyLocked } from "../rules/gates.js";

const CLUSTER = "ClusterConfiguration";

/** The programs of the control plane, by their sections of the ClusterConfiguration. */
export const COMPONENTS = {
  apiServer: "kube-apiserver",
  controllerManager: "kube-controller-manager",
  scheduler: "kube-scheduler",
};

/** The one name that was a gate of kubeadm and of the components alike. */
const SHARED_GATE = "IPv6DualStack";

/** The components share the kubelet's gates but have a few more, so a name that no kubelet ever had is left to them. */
function checkGate(
  program: string,
  name: string,
  value: unknown,
  at: Located,
  version: KubernetesVersion,
): Diagnostic[] {
  const gates = { ...factsOf("gates", version), owner: `${program} ${version.series}` };
  if (typeof value !== "boolean") {
    const message = `${program}'s feature gate ${show(name)} must be true or false`;
    return [{ severity: "fatal", at, message, fix: "Write each gate as NAME=true or NAME=false." }];
  }
  const locked = whyLocked(gates, name, value);
  if (locked) return [{ severity: "fatal", at, message: locked, fix: "Remove it." }];
  const meant = nearest(name, gates.names());
  if (!gates.span(name) && !(meant && editsBetween(name, meant) <= 2)) return [];
  return checkName(gates, { name, noun: "feature gate", at, severity: "fatal", suggest: () => ({ meant }) });
}

function gatesIn(first: SimulatedNode, kind: string): [name: string, value: unknown, at: Located][] {
  return Object.entries(argsByName(valueAt(first.documents.get(kind), ["featureGates"]))).flatMap(([name, value]) => {
    const at = placeOf(first, kind, ["featureGates", name]);
    return at ? [[name, value, at]] : [];
  });
}

function checkKubeadmGates({ first, version }: Scene): Diagnostic[] {
  return gatesIn(first, CLUSTER)
    .filter(([name]) => name !== SHARED_GATE && factsOf("gates", version).span(name))
    .map(([name, , at]) => ({
      severity: "fatal",
      at,
      message: `kubeadm refuses the feature gate ${name}: the featureGates of a ${CLUSTER} are kubeadm's own`,
      fix: "Move it to the featureGates at the top of the kind config, which reach every component.",
    }));
}

function checkGateFlag(section: string, program: string, { first, version }: Scene): Diagnostic[] {
  const flags = argsByName(valueAt(first.documents.get(CLUSTER), [section, "extraArgs"]));
  const at = placeOf(first, CLUSTER, [section, "extraArgs", "feature-gates"]);
  // An emulated version has the gates of that version.
  if (typeof at?.value !== "string" || flags["emulated-version"]) return [];
  return pairsOf(at.value).flatMap(([name, text]) =>
    checkGate(program, name.replace(/^(kube)?:/, ""), typedValue(text, "bool"), at, version),
  );
}

/** Finds the feature gates that kubeadm, the control plane or kube-proxy would refuse. */
export function checkComponents(scene: Scene): Diagnostic[] {
  return [
    ...checkKubeadmGates(scene),
    ...Object.entries(COMPONENTS).flatMap(([section, program]) => checkGateFlag(section, program, scene)),
    ...gatesIn(scene.first, "KubeProxyConfiguration")
      .filter(([, value]) => typeof value === "boolean")
      .flatMap((gate) => checkGate("kube-proxy", ...gate, scene.version)),
  ];
}
