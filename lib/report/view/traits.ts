// What a kubelet was, and what it ran on and with. Older results tell some of it by their arguments or their surface.
import { parseArgs } from "node:util";
import type { Run, Target } from "../../model/results.js";
import { kubeletVersion } from "./kubelet-name.js";

/** A target, and the run that tested it. */
export interface Tested {
  run: Run;
  target: Target;
}

function optionsOf({ args }: Run): Record<string, string | boolean | undefined> {
  const text = { type: "string" } as const;
  const options = { "kubelet-config": text, "kind-config": text, "timeout-scale": text, grep: text, skip: text };
  return parseArgs({ args, options, strict: false }).values;
}

function configOf(run: Run, kind: "kubelet" | "kind"): string {
  const hash = run.configs?.[kind];
  if (hash !== undefined) return `settings ${hash}`;
  const file = optionsOf(run)[`${kind}-config`];
  return typeof file === "string" ? `${file} (its settings were not recorded)` : "none";
}

function clocksOf(run: Run): string {
  const { "real-time": isRealTime, "timeout-scale": scale = 1 } = optionsOf(run);
  return (
    (isRealTime || run.existingCluster ? "real time" : "fast") +
    (Number(scale) === 1 ? "" : `, with --timeout-scale ${Number(scale)}`)
  );
}

function cgroupDriverOf({ software, surface }: Target): string | undefined {
  const configured = surface?.config.cgroupDriver;
  return software?.cgroupDriver || (typeof configured === "string" ? configured : undefined);
}

const ownOr = (given: { sha256: string } | undefined): string => (given ? `sha256:${given.sha256}` : "the image's own");

/** Each gives undefined where the results do not tell. */
export const TRAITS = {
  kubelet: ({ target }) => kubeletVersion(target),
  "kubelet binary": ({ target }) => ownOr(target.kubelet),
  image: ({ target }) => target.image,
  "image digest": ({ target }) => target.imageDigest,
  runtime: ({ target }) => target.software?.runtime || undefined,
  "OCI runtime": ({ target }) => target.software?.ociRuntime || undefined,
  "runtime binaries": ({ target }) => ownOr(target.runtime),
  "OS image": ({ target }) => target.node?.osImage,
  architecture: ({ target }) => target.node?.architecture,
  kernel: ({ target }) => target.software?.kernel || undefined,
  "cgroup version": ({ run, target }) => (target.node ?? run.host)?.cgroupVersion?.toString().replace(/^/, "v"),
  "cgroup driver": ({ target }) => cgroupDriverOf(target),
  CPUs: ({ run, target }) => (target.node ?? run.host)?.cpus?.toString(),
  "kubelet config": ({ run }) => configOf(run, "kubelet"),
  "kind config": ({ run }) => configOf(run, "kind"),
  clocks: ({ run }) => clocksOf(run),
} satisfies Record<string, (tested: Tested) => string | undefined>;
export type Trait = keyof typeof TRAITS;

export function testedIn(runs: Run[]): Tested[] {
  return runs.flatMap((run) => run.targets.map((target) => ({ run, target })));
}

/** A run that never got as far as a node knows only what was planned. */
export function reachedNode({ run, target }: Tested): boolean {
  return (
    (target.image ?? target.imageDigest ?? target.software ?? target.surface) !== undefined ||
    run.cases.some((result) => result.target === target.id && !["skipped", "error"].includes(result.outcome))
  );
}

/** The values that a trait is known to have, each once. */
export function valuesOf(tested: Tested[], trait: Trait): string[] {
  return [...new Set(tested.flatMap((one) => TRAITS[trait](one) ?? []))].sort();
}

/** Such as "containerd 2.1.9, runc 1.3.6, kernel 6.12.4, cgroup v2, cgroup driver systemd". Empty if nothing booted. */
export function describeSoftware(tested: Tested[]): string {
  const booted = tested.filter(({ target }) => target.software ?? target.surface);
  const part = (trait: Trait, label = ""): string[] => {
    const values = valuesOf(booted, trait);
    return values.length > 0 ? [label + values.join(" and ")] : [];
  };
  return [
    ...part("runtime"),
    ...part("OCI runtime"),
    ...part("OS image"),
    ...part("architecture"),
    ...part("kernel", "kernel "),
    ...part("cgroup version", "cgroup "),
    ...part("cgroup driver", "cgroup driver "),
  ].join(", ");
}
