import { valueAt } from "../paths.js";
import { chooseFrom, show, type Diagnostic } from "../diagnostic.js";
import { isLabel } from "../facts/flags.js";
import { placeOf, type SimulatedNode } from "../kind/nodes.js";

const EFFECTS = ["NoSchedule", "PreferNoSchedule", "NoExecute"];

/** What keeps a node with this taint from registering. Values of the wrong type are reported elsewhere. */
export function whyBadTaint(taint: unknown): Pick<Diagnostic, "message" | "fix"> | undefined {
  const [key, value, effect] = ["key", "value", "effect"].map((field) => valueAt(taint, [field]) ?? "");
  if (typeof taint !== "object" || typeof key !== "string" || typeof value !== "string" || typeof effect !== "string")
    return undefined;
  if (!EFFECTS.includes(effect)) {
    const message = `the taint ${show(key)} ${effect ? `cannot have the effect ${show(effect)}` : "has no effect"}`;
    return { message, fix: chooseFrom(effect, EFFECTS) };
  }
  const fix = "Use up to 63 letters, digits, dots, hyphens and underscores for its key and its value.";
  return isLabel(key, value) ? undefined : { message: `${show(`${key}=${value}`)} is not a valid taint`, fix };
}

/** The taints that kubeadm gives a node. */
export function checkTaints(node: SimulatedNode): Diagnostic[] {
  const taints = placeOf(node, node.registration, ["nodeRegistration", "taints"])?.items ?? [];
  return taints.flatMap((taint): Diagnostic[] => {
    const why = whyBadTaint(taint.value);
    return why ? [{ severity: "fatal", at: taint.at("effect") ?? taint, ...why }] : [];
  });
}
