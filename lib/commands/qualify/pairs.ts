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

export function newestFirst(a: Target, b: Target): number {
  return b.version.localeCompare(a.version, "en", { numeric: true });
}

/** A stored side may hold several kubelets. Equal ids pair first, then equal minors, then what is left, newest first. */
export function pairTargets(baseline: Target[], candidate: Target[]): Pairing {
  const before = new Set(baseline.toSorted(newestFirst));
  const after = new Set(candidate.toSorted(newestFirst));
  const pairs: Pair[] = [];
  for (const keyOf of [({ id }: Target): string => id, seriesOf, (): string => ""]) {
    for (const target of after) {
      const partner = [...before].find((other) => keyOf(other) === keyOf(target));
      if (!partner) continue;
      pairs.push([partner, target]);
      before.delete(partner);
      after.delete(target);
    }
  }
  return { pairs, onlyBaseline: [...before], onlyCandidate: [...after] };
}
