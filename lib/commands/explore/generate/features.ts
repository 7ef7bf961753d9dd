// The features of a pod and of its kubelet. Most bugs that one feature's specs miss need only one other.
import { containersOf, type ContainerPlan, type NodePlan, type PodPlan } from "../../../model/scenario.js";
import type { Abilities } from "./abilities.js";

export interface Subject {
  pod: PodPlan;
  node: NodePlan;
}

export type Feature = (subject: Subject) => Subject;

/** Drops what cannot go with the rest of a plan. */
export function consistent(plan: PodPlan): PodPlan {
  // A static pod can use no object of the API, and one that is rejected has a finished mirror for good.
  const unfit: (keyof PodPlan | false | undefined)[] = plan.static
    ? ["restartPolicy", "memory", "volume", "deadline", "device", "resourceClaim", "wholeCpu"]
    : [plan.qos !== "Guaranteed" && "wholeCpu"];
  const kept = (key: keyof PodPlan): boolean => plan[key] !== undefined && !unfit.includes(key);
  unfit.push(!plan.qos && "spelling", (kept("memory") || kept("wholeCpu")) && "podResources");
  const fit = Object.fromEntries(Object.entries(plan).filter(([key]) => kept(key as keyof PodPlan))) as PodPlan;
  // Under Always, a container that finishes would never let the node come to rest.
  return fit.restartPolicy ? fit : { ...fit, apps: fit.apps.map((app) => ({ ...app, finishes: undefined })) };
}

const CONTAINER_TRAITS = [
  "failures",
  "postStart",
  "preStop",
  "startupProbe",
  "readinessProbe",
  "livenessProbe",
] as const;

/** The names of the features that a pod has on its node. */
function featuresIn({ pod, node: { gates = {}, ...policies } }: Subject): string[] {
  const { init = [], apps, ...traits } = pod;
  const named = Object.entries({ ...traits, ...policies, ...gates }).flatMap(([key, value]) =>
    value === undefined ? [] : value === true ? key : `${key} ${value}`,
  );
  return [
    ...named,
    ...new Set(init.map(({ sidecar }) => (sidecar ? "sidecar" : "init container"))),
    ...(apps.length > 1 ? ["two app containers"] : []),
    ...CONTAINER_TRAITS.filter((trait) => containersOf(pod).some((container) => container[trait])),
  ].sort();
}

export function pairsIn(subject: Subject): string[] {
  const names = featuresIn(subject);
  return names.flatMap((first, index) => names.slice(index + 1).map((second) => `${first} with ${second}`));
}

export function varied(node: NodePlan, variant: NodePlan): NodePlan {
  return { ...node, ...variant, ...(variant.gates && { gates: { ...node.gates, ...variant.gates } }) };
}

function featuresOf(can: Abilities): Feature[] {
  const ofPod =
    (change: (pod: PodPlan) => Partial<PodPlan>): Feature =>
    ({ pod, node }) => ({ pod: { ...pod, ...change(pod) }, node });
  const ofApp = (trait: Partial<ContainerPlan>): Feature =>
    ofPod(({ apps: [first, ...others] }) => ({ apps: [{ ...first!, finishes: undefined, ...trait }, ...others] }));
  const withInit = (trait: Partial<ContainerPlan>): Feature =>
    ofPod(({ init = [] }) => ({ init: [...init, { name: `init${init.length + 1}`, ...trait }] }));
  const volumes = ["configMap", "secret", "projected", "claim", "missing"] as const;
  const traits: (Partial<PodPlan> | false)[] = [
    ...([
      { restartPolicy: "OnFailure" },
      { restartPolicy: "Never" },
      { qos: "Burstable" },
      { qos: "Guaranteed" },
    ] as const),
    ...volumes.map((volume) => ({ volume })),
    ...([{ static: true }, { deadline: true }, { shortGrace: true }, { memory: "most" }] as const),
    { wholeCpu: true, qos: "Guaranteed" },
    can.csi && { volume: "CSI inline" },
    can.csi && { volume: "CSI claim" },
    can.devices && { device: true },
    can.resourceClaims && { resourceClaim: true },
    can.podResources && { podResources: true },
  ];
  return [
    ...traits.flatMap((trait) => (trait ? ofPod(() => trait) : [])),
    ...(["decimals", "exponents", "small units"] as const).map((spelling) =>
      ofPod(({ qos = "Burstable" }) => ({ spelling, qos })),
    ),
    ofPod(({ apps }) => ({ apps: [apps[0]!, apps[1] ?? { name: "app2" }] })),
    withInit({}),
    ...(can.sidecars ? [withInit({ sidecar: true })] : []),
    ...(can.startupProbes ? [ofApp({ startupProbe: "quick" })] : []),
    ...(
      [
        { failures: 1 },
        { postStart: "passes" },
        { preStop: "quick" },
        { readinessProbe: "passes" },
        { livenessProbe: true },
      ] as const
    ).map(ofApp),
    ...can.variants.map((variant): Feature => ({ pod, node }) => ({ pod, node: varied(node, variant) })),
  ];
}

/** Each pair of features that can go together on this cluster, by its name, with what gives a pod both. */
export function pairsOf(abilities: Abilities): Map<string, Feature> {
  const features = featuresOf(abilities);
  const pairs = new Map<string, Feature>();
  for (const [index, first] of features.entries()) {
    for (const second of features.slice(index + 1)) {
      const both: Feature = (subject) => {
        const { pod, node } = second(first(subject));
        return { pod: consistent(pod), node };
      };
      for (const name of pairsIn(both({ pod: { apps: [{ name: "app1" }] }, node: {} })))
        if (!pairs.has(name)) pairs.set(name, both);
    }
  }
  return pairs;
}
