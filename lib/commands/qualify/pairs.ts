import type { Target } from "../../model/results.js";
import { KubernetesVersion } from "../../model/version.js";

export type Pair = [baseline: Target, candidate: Target];

export interface Pairing {
  pairs: Pair[];
  onlyBaseline: Target[];
  onlyCandidate: Target[];
}

function seriesOf({ version }: Target): string {
  return KubernetesVersion.parse(version)?.series ?? version;
}

function osOf({ node }: Target): string {
  return node?.osImage.replace(/[\d.]+/g, "") ?? "";
}

/** What the nodes of one pool have in common, before an upgrade and after it. */
export function poolOf(target: Target): string {
  return `${target.node?.architecture} ${osOf(target)}`;
}

export function newestFirst(a: Target, b: Target): number {
  return b.version.localeCompare(a.version, "en", { numeric: true });
}

/** The baseline's node that was tested in the name of others of this pool, at best with the same kubelet. */
function standInFor(target: Target, baseline: Target[]): Target | undefined {
  const pool = baseline.filter((other) => poolOf(other) === poolOf(target)).toSorted(newestFirst);
  const standIns = pool.filter(
    ({ node, version }) => (node?.alike ?? 0) > pool.filter((other) => other.version === version).length,
  );
  return standIns.find(({ version }) => version === target.version) ?? standIns[0];
}

/**
 * A stored side may hold several kubelets. Equal ids pair first, then equal minors, then what is left, newest first.
 * An existing node pairs only with another of its architecture.
 */
export function pairTargets(baseline: Target[], candidate: Target[]): Pairing {
  const before = new Set(baseline.toSorted(newestFirst));
  const after = new Set(candidate.toSorted(newestFirst));
  const pairs: Pair[] = [];
  // Nodes get new names in an upgrade, and perhaps a new OS, but a pool keeps its architecture.
  const likenesses = [
    ({ id }: Target): string => id,
    (target: Target): string => seriesOf(target) + osOf(target),
    osOf,
    seriesOf,
    (): string => "",
  ];
  for (const likeness of likenesses) {
    const keyOf = (target: Target): string => `${target.node?.architecture ?? "kind"} ${likeness(target)}`;
    for (const target of after) {
      const partner = [...before].find((other) => keyOf(other) === keyOf(target));
      if (!partner) continue;
      pairs.push([partner, target]);
      before.delete(partner);
      after.delete(target);
    }
  }
  // Halfway through an upgrade, one type of node has become two.
  for (const target of after) {
    const standIn = standInFor(target, baseline);
    if (!standIn) continue;
    pairs.push([standIn, target]);
    after.delete(target);
  }
  return { pairs, onlyBaseline: [...before], onlyCandidate: [...after] };
}
