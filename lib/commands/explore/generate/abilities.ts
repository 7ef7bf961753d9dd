import { isPlainObject, type PlainObject } from "../../../base/objects.js";
import type { NodePlan } from "../../../model/scenario.js";
import type { KubernetesVersion } from "../../../model/version.js";
import type { RunOptions } from "../../../runner/options.js";
import { settingsOf } from "../../../sdk/scenario/policies.js";

/** What the cluster under test has, of the features that not every one has. */
export interface Abilities {
  sidecars: boolean;
  resize: boolean;
  startupProbes: boolean;
  seccompProfiles: boolean;
  podResources: boolean;
  csi: boolean;
  devices: boolean;
  resourceClaims: boolean;
  /** The ways in which its kubelet may be varied, each with one field or one gate. */
  variants: NodePlan[];
}

/** The gates that change how a kubelet runs pods, need nothing of the control plane, and lift no invariant. */
const VARIED_GATES = [
  "DisableCPUQuotaWithExclusiveCPUs",
  "InPlacePodVerticalScalingExclusiveCPUs",
  "KubeletEnsureSecretPulledImages",
  "LegacySidecarContainers",
  "NewVolumeManagerReconstruction",
  "PodDisruptionConditions",
  "PodObservedGenerationTracking",
  "PodReadyToStartContainersCondition",
  "ReduceDefaultCrashLoopBackOffDecay",
  "ResourceHealthStatus",
];

interface Circumstances {
  options: Pick<RunOptions, "kindConfig">;
  userFields: PlainObject;
  facts: { cpus: number };
}

/** `settable` has the gates of the kubelet at hand, with their defaults. What the user has set is never varied. */
export function abilitiesOf(
  version: KubernetesVersion,
  settable: Record<string, boolean>,
  { options, userFields, facts }: Circumstances,
): Abilities {
  const given: PlainObject = {
    ...options.kindConfig?.featureGates,
    ...(isPlainObject(userFields.featureGates) && userFields.featureGates),
  };
  const has = (gate: string, onByDefault: string): boolean =>
    given[gate] !== false && (options.kindConfig?.featureGates?.[gate] ?? version.is(onByDefault));
  const policies: (NodePlan | false)[] = [
    facts.cpus > 1 && { staticCpus: true },
    has("MemoryManager", ">=1.22") && { staticMemory: true },
    has("TopologyManager", ">=1.18") && { topologyPolicy: "best-effort" },
    has("TopologyManager", ">=1.18") && { topologyPolicy: "restricted" },
    { getsSources: true },
  ];
  const isFree = (plan: NodePlan): boolean => Object.keys(settingsOf(plan).kubelet!).every((it) => !(it in userFields));
  const gates = VARIED_GATES.filter((gate) => gate in settable && !(gate in given));
  return {
    sidecars: has("SidecarContainers", ">=1.29"),
    resize: has("InPlacePodVerticalScaling", ">=1.33"),
    startupProbes: has("StartupProbe", ">=1.18"),
    seccompProfiles: version.is(">=1.19"),
    podResources: has("PodLevelResources", ">=1.34"),
    csi: true,
    devices: true,
    // Before that, a gate does not turn the API on.
    resourceClaims: version.is(">=1.34") && given.DynamicResourceAllocation !== false,
    variants: [
      ...policies.filter((plan) => plan !== false).filter(isFree),
      ...gates.map((gate) => ({ gates: { [gate]: !settable[gate] } })),
    ],
  };
}
