import type { Surface } from "./results.js";

export type Family = Surface["metrics"][string][string];

/** The entries of two records side by side, in order of their keys. */
export function zip<T>(
  before: Record<string, T> = {},
  after: Record<string, T> = {},
): [string, T | undefined, T | undefined][] {
  const [was, is] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
  return [...new Set([...was.keys(), ...is.keys()])].sort().map((key) => [key, was.get(key), is.get(key)]);
}

/** A kubelet exposes whatever any reading of it saw. */
export function uniteSurfaces(first: Surface, second: Surface): Surface {
  const families = (a?: Record<string, Family>, b?: Record<string, Family>): Record<string, Family> =>
    Object.fromEntries(
      zip(a, b).map(([name, one, other]) => [
        name,
        { ...(other ?? one)!, labels: [...new Set([...(one?.labels ?? []), ...(other?.labels ?? [])])] },
      ]),
    );
  return {
    metrics: Object.fromEntries(
      zip(first.metrics, second.metrics).map(([endpoint, a, b]) => [endpoint, families(a, b)]),
    ),
    summary: { ...first.summary, ...second.summary },
    config: second.config,
    ...((second.asked ?? first.asked) && { asked: second.asked ?? first.asked }),
  };
}
