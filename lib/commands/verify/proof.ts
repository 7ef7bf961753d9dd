import type { PlainObject } from "../../base/objects.js";
import type { KubernetesVersion } from "../../model/version.js";
import { asksForDefault } from "../../parse/config-meaning.js";
import { holds, startsWith, valueAt } from "../../config/paths.js";
import { complaintOn, type Complaint } from "./dropped.js";
import { show } from "../../config/diagnostic.js";
import { aboutFlag, fieldValueOf, normalFlag } from "../../config/facts/flags.js";
import type { Overrides } from "../../config/overrides.js";
import type { Setting } from "../../config/plan/plan.js";

/** What a live node shows. */
export interface Observation {
  version: KubernetesVersion;
  /** From /configz. */
  effective: PlainObject;
  /** The kubelet's config file. */
  file: PlainObject;
  flags: Map<string, string>;
  labels: Record<string, string>;
  overrides: Overrides;
  /** From the kubelet's log. */
  complaints?: Complaint[];
  /** The cgroup driver in the config of the node's runtime. */
  runtimeDriver?: string;
  artifacts: string[];
}

export interface Proof {
  state: "applied" | "differs" | "overridden";
  effective: unknown;
  /** Why the two values differ, or how they are equal where that is not plain. */
  why?: string;
  fix?: string;
}

/** The flags on a command line, one word a line. The last of a name wins. */
export function parseCommandLine(words: string): Map<string, string> {
  const flags = [...words.matchAll(/^--([^=\n]+)(?:=(.*))?$/gm)];
  return new Map(flags.map(([, name = "", value = "true"]) => [normalFlag(name), value]));
}

function explain({ path, asked }: Setting, seen: Observation): Pick<Proof, "why" | "fix"> {
  const flag = [...seen.flags].find(([name, text]) => {
    const { field } = aboutFlag(name, seen.version);
    return field && startsWith(path, field) && (field[0] !== "featureGates" || text.includes(`${path[1]}=`));
  });
  if (flag)
    return {
      why: `the kubelet runs with --${flag[0]}=${show(flag[1])}, and a flag wins over the file`,
      fix: "Set the flag instead.",
    };
  if (!holds(seen.file, path, asked)) {
    const written = show(valueAt(seen.file, path));
    return {
      why: `kubeadm wrote ${written} into the node's config file instead`,
      fix: "Remove it, or set it with a flag.",
    };
  }
  if (/^(kube|system)Reserved\.cpu$/.test(path.join(".")) && seen.effective.reservedSystemCPUs) {
    return { why: "reservedSystemCPUs takes its place", fix: "Remove one of the two." };
  }
  const why = "the node's config file has it, but the kubelet replaced it or a drop-in file overrides it";
  return { why, fix: "Read the kubelet's log in the evidence." };
}

function overridden(effective: unknown, reason: string): Proof {
  return { state: "overridden", effective, why: `overridden by nodeproof: ${reason}` };
}

function proveField(setting: Setting, seen: Observation): Proof {
  const { path, asked, isLeak } = setting;
  const effective = valueAt(seen.effective, path);
  if (isLeak) {
    const hasLeaked = holds(seen.effective, path, asked) && holds(seen.file, path, asked);
    return hasLeaked
      ? { state: "differs", effective, why: "it has the value of control-plane" }
      : { state: "applied", effective };
  }
  // containerd 2 overrules the kubelet's driver, which /configz shows only from 1.35 on.
  if (path.join() === "cgroupDriver" && asked && asked !== (seen.runtimeDriver ?? asked)) {
    const fix = "Set SystemdCgroup to match, in containerdConfigPatches.";
    return { state: "differs", effective: seen.runtimeDriver, why: "the runtime has the other driver", fix };
  }
  if (holds(seen.effective, path, asked)) {
    if (effective === undefined) return { state: "applied", effective: asked, why: "/configz leaves out empty values" };
    return {
      state: "applied",
      effective,
      why: asksForDefault(path.join("."), asked) ? "stands for the default" : undefined,
    };
  }
  const reason = seen.overrides.get(path.join("."));
  if (reason) return overridden(effective, reason);
  return { state: "differs", effective, ...explain(setting, seen) };
}

function proveFlag({ path: [name = ""], asked }: Setting, seen: Observation): Proof {
  const effective = seen.flags.get(normalFlag(name));
  const reason = seen.overrides.get(`--${name}`);
  if (reason) return overridden(effective, reason);
  if (effective !== asked) {
    const why =
      effective === undefined ? "the flag is not on the kubelet's command line" : "a later flag of that name wins";
    const { field } = aboutFlag(name, seen.version);
    return { state: "differs", effective: effective ?? (field && valueAt(seen.effective, field)), why };
  }
  const { field } = aboutFlag(name, seen.version);
  const value = field && fieldValueOf(field, String(asked), seen.version);
  if (!field || value === undefined)
    return { state: "applied", effective, why: "on the command line; not in /configz" };
  if (holds(seen.effective, field, value)) return { state: "applied", effective };
  const why = `the flag is on the command line, but the kubelet replaced ${field.join(".")}`;
  return { state: "differs", effective: valueAt(seen.effective, field), why };
}

function compare(setting: Setting, seen: Observation): Proof {
  if (setting.form === "field") return proveField(setting, seen);
  if (setting.form === "flag") return proveFlag(setting, seen);
  const effective = valueAt(seen.labels, setting.path);
  return effective === setting.asked
    ? { state: "applied", effective }
    : { state: "differs", effective, why: "the Node does not have it" };
}

/** Compares one setting with what its node shows. */
export function prove(setting: Setting, seen: Observation): Proof {
  const proof = compare(setting, seen);
  const complaint = proof.state === "applied" && !setting.isLeak && complaintOn(setting, seen.complaints ?? []);
  if (!complaint) return proof;
  return { ...proof, state: "differs", why: `the kubelet shows the value but does not use it, and logs ${complaint}` };
}
