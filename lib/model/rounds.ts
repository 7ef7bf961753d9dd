import type { PlannedCase } from "./results.js";

/** The case of a later round of a spec, as with --repeat. */
export function inRound<Case extends PlannedCase>(first: Case, round: number): Case {
  return round === 1 ? first : { ...first, id: `${first.id}-${round}`, title: `${first.title} (repeat ${round})` };
}

/** The spec of which a result may be a later round. */
export function withoutRound({ id, title }: PlannedCase): Pick<PlannedCase, "id" | "title"> {
  const [suffix, round] = / \(repeat (\d+)\)$/.exec(title) ?? [];
  if (!suffix || !id.endsWith(`-${round}`)) return { id, title };
  return { id: id.slice(0, id.lastIndexOf("-")), title: title.slice(0, -suffix.length) };
}
