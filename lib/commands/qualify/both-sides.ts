// Plans the run in which the two sides take turns on the nodes of one cluster.
import { userFields } from "../../config/user-settings.js";
import type { SideName } from "../../model/sides.js";
import type { KubernetesVersion } from "../../model/version.js";
import type { KindTarget } from "../../providers/kind/target.js";
import type { RunOptions, SideOptions } from "../../runner/options.js";
import { makePlan, type Plan } from "../../runner/plan/plan.js";
import { resolveRequirements } from "../../sdk/declare/requirements.js";

/** A side that has been run. */
export interface RunSide {
  label: string;
  options: RunOptions;
  plan: Plan;
  /** Of the kubelet that ran, and of its image. */
  version: KubernetesVersion;
  imageVersion: KubernetesVersion;
}

/** Why a kubelet may not run under this control plane, if it may not. */
export function skewObstacle(kubelet: KubernetesVersion, controlPlane: KubernetesVersion): string | undefined {
  const behind = controlPlane.minor - kubelet.minor;
  const most = kubelet.is(">=1.25") ? 3 : 2;
  if (behind < 0)
    return `no node image of ${kubelet.series} was at hand, and a kubelet may not be newer than its control plane`;
  return behind > most
    ? `the skew policy lets a kubelet of ${kubelet.series} be at most ${most} minors behind its control plane, which would be ${controlPlane.series}`
    : undefined;
}

function targetOf({ plan }: RunSide): KindTarget {
  return plan.targets.find((target) => "request" in target)!;
}

/** `rerunArgs` are the options of `qualify` that name the sides. Gives the reason if the two cannot share a cluster. */
export function planBothSides(
  sides: Record<SideName, RunSide>,
  rerunArgs: string[],
): { plan: Plan; options: RunOptions } | string {
  const { baseline, candidate } = sides;
  const declared = candidate.plan.forBothSides ?? [];
  const host = baseline.imageVersion.compare(candidate.imageVersion) > 0 ? baseline : candidate;
  const obstacle =
    skewObstacle(baseline.version, host.imageVersion) ?? skewObstacle(candidate.version, host.imageVersion);
  if (obstacle) return obstacle;
  const [cgroupDriver, other] = [baseline, candidate].map(({ options }) => userFields(options).cgroupDriver);
  if (cgroupDriver !== other) return "the sides differ in their cgroupDriver, which a node cannot change in place";

  const isOneRuntime = baseline.options.runtime?.sha256 === candidate.options.runtime?.sha256;
  const sideOf = (side: RunSide): SideOptions => ({
    label: side.label,
    target: { ...targetOf(side), version: side.version },
    runtime: isOneRuntime ? undefined : side.options.runtime,
    kubeletConfig: side.options.kubeletConfig,
  });
  const options: RunOptions = {
    ...host.options,
    kubelet: undefined,
    runtime: isOneRuntime ? host.options.runtime : undefined,
    kubeletConfig: cgroupDriver ? { cgroupDriver } : undefined,
    fileWarnings: [],
    surface: false,
    sides: { baseline: sideOf(baseline), candidate: sideOf(candidate) },
    rerunArgs,
  };
  const { id, request } = targetOf(host);
  const plan = makePlan(declared, [{ id, request, version: host.imageVersion }], options);
  for (const { declared: spec, requirements } of plan.specs)
    for (const { version } of [baseline, candidate])
      requirements.inapplicable ??= resolveRequirements(spec.requirements, version).inapplicable;
  return { plan, options };
}
