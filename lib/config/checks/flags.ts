import type { KubernetesVersion } from "../../model/version.js";
import { checkName } from "./name.js";
import { typeMismatch } from "./shape.js";
import { whyBadTaint } from "./taints.js";
import { factsOf } from "../facts/facts.js";
import { editsBetween, nearest, show, type Diagnostic } from "../diagnostic.js";
import {
  aboutFlag,
  isAddress,
  isLabel,
  normalFlag,
  pairsOf,
  reservedMemoryOf,
  taintsOf,
  typedValue,
} from "../facts/flags.js";
import type { Located } from "../read/located.js";
import type { Setting } from "../plan/plan.js";

const RESERVED_LABEL = /^(?:[^/]+\.)?(?:kubernetes|k8s)\.io\//;
const LABELS_OF_THE_KUBELET = [
  /^(?:[^/]+\.)?(?:kubelet|node)\.kubernetes\.io\//,
  /^kubernetes\.io\/(?:hostname|os|arch)$/,
  /^beta\.kubernetes\.io\/(?:os|arch|instance-type)$/,
  /^(?:topology|failure-domain\.beta)\.kubernetes\.io\/(?:zone|region)$/,
];

/** kind hands a node's labels to its kubelet, which may not give itself a role. */
export function checkLabel(key: string, value: string, at: Located): Diagnostic[] {
  if (RESERVED_LABEL.test(key) && !LABELS_OF_THE_KUBELET.some((allowed) => allowed.test(key))) {
    const fix = "Set it with kubectl label once the node is up, or use a prefix of your own.";
    return [{ severity: "fatal", at, message: `a kubelet refuses to give its node the label ${show(key)}`, fix }];
  }
  if (isLabel(key, value)) return [];
  const fix = "Use up to 63 letters, digits, dots, hyphens and underscores on each side of the =.";
  return [{ severity: "fatal", at, message: `${show(`${key}=${value}`)} is not a valid label`, fix }];
}

function suggestFlag(name: string, version: KubernetesVersion): { meant?: string; fix?: string } {
  const flags = factsOf("flags", version).names();
  if (name.startsWith("-")) return { meant: name.replace(/^-+/, ""), fix: "Drop the dashes: kubeadm adds them." };
  const meant = nearest(name, flags);
  if (meant && editsBetween(name, meant) <= 2) return { meant };
  const fields = factsOf("KubeletConfiguration", version).names();
  const field = fields.find((candidate) => editsBetween(name, candidate) === 0);
  return field ? { meant: field, fix: `Set the field ${field} in a KubeletConfiguration patch.` } : { meant };
}

/** A flag that holds a map needs < between a signal and its threshold, and = in every other pair. */
function checkPairs(name: string, text: string, at: Located, version: KubernetesVersion): Diagnostic[] {
  const { field = [] } = aboutFlag(name, version);
  const isMap = factsOf("KubeletConfiguration", version)
    .about(`${field.join(".")}.*`)
    .some((type) => type === "string" || type === "bool");
  if (!isMap) return [];
  const sign = name === "eviction-hard" || name === "eviction-soft" ? "<" : "=";
  const wrong = text.split(",").find((pair) => pair !== "" && !pair.includes(sign));
  if (wrong === undefined) return [];
  const message = `the kubelet refuses --${name}: it needs ${sign} in each pair, and ${show(wrong)} has none`;
  const mended = wrong.replace(/[<>=:]+/, sign);
  return [{ severity: "fatal", at, message, fix: `Write ${mended === wrong ? `NAME${sign}VALUE` : show(mended)}.` }];
}

function checkNodeAddress(text: string, at: Located): Diagnostic[] {
  const wrong = text.split(",").find((address) => text !== "" && !isAddress(address.trim()));
  const message = `--node-ip holds ${show(wrong)}, which is no IP address`;
  return wrong === undefined ? [] : [{ severity: "error", at, message, fix: "Remove the flag: kind sets it." }];
}

/** What would make the kubelet refuse one of kubeadm's kubeletExtraArgs. */
export function checkFlag({ path: [name = ""], asked, at }: Setting, version: KubernetesVersion): Diagnostic[] {
  const label = `--${show(name)}`;
  const suggest = (): ReturnType<typeof suggestFlag> => suggestFlag(name, version);
  const query = { name: normalFlag(name), noun: "flag", label, at, severity: "fatal" as const, suggest };
  const diagnostics = checkName(factsOf("flags", version), query);
  if (typeof asked !== "string") return diagnostics;
  const { type = "string" } = aboutFlag(name, version);
  const expected = typeMismatch(
    [type.replace(/^float.*/, "float").replace(/^u?int.*/, "int64")],
    typedValue(asked, type),
  );
  if (expected)
    diagnostics.push({ severity: "fatal", at, message: `${label} must be ${expected}, not ${show(asked)}` });
  diagnostics.push(...checkPairs(normalFlag(name), asked, at, version));
  // Before 1.23 this flag had no field, through which the rules see it.
  const isBareTaints = normalFlag(name) === "register-with-taints" && !aboutFlag(name, version).field;
  for (const why of isBareTaints ? taintsOf(asked).map(whyBadTaint) : []) {
    if (why) diagnostics.push({ severity: "fatal", at, ...why });
  }
  if (normalFlag(name) === "reserved-memory" && !reservedMemoryOf(asked)) {
    const fix = "Write it as 0:memory=1Gi, with ; between NUMA nodes.";
    diagnostics.push({ severity: "fatal", at, message: `the kubelet refuses ${label}: ${show(asked)}`, fix });
  }
  if (normalFlag(name) === "node-ip") diagnostics.push(...checkNodeAddress(asked, at));
  if (normalFlag(name) !== "node-labels") return diagnostics;
  return [...diagnostics, ...pairsOf(asked).flatMap(([key, value]) => checkLabel(key, value, at))];
}
