import { groupBy } from "../../base/objects.js";
import type { CaseResult, Results } from "../../model/results.js";
import type { Entry } from "../view/view.js";
import { type FollowedKubelet, followKubelets } from "./kubelets.js";
import { type Night, nightNamer } from "./nights.js";
import { hasVerdict, type SpecNight, type Standing, standingOf } from "./standing.js";

/** One spec on one kubelet, over all nights and repeats. */
export interface History {
  title: string;
  kubelet: string;
  /** In order of time. */
  nights: SpecNight[];
  /** Whether its kubelet ran on more than one night. */
  isDated: boolean;
  standing?: Standing;
}

/** The spec of which a result may be a later round, with --repeat. */
export function withoutRound({ id, title }: CaseResult): Pick<CaseResult, "id" | "title"> {
  const [suffix, round] = / \(repeat (\d+)\)$/.exec(title) ?? [];
  if (!suffix || !id.endsWith(`-${round}`)) return { id, title };
  return { id: id.slice(0, id.lastIndexOf("-")), title: title.slice(0, -suffix.length) };
}

/** Whether the spec was tried again later, or the report goes on to a later day. */
function isOvertaken(last: Night, entries: Entry[], nights: Night[]): boolean {
  return entries.some(({ night }) => night.index > last.index) || nights.some(({ day }) => day > last.day);
}

function historiesOn({ name: kubelet, entries }: FollowedKubelet, all: Night[]): History[] {
  const days = new Set(entries.map(({ night }) => night.day));
  return [...groupBy(entries, ({ result }) => withoutRound(result).id).values()].map((own) => {
    const nameOf = nightNamer(own.map(({ night }) => night));
    const nights = [...groupBy(own, ({ night }) => String(night.index)).values()].map((same) => ({
      name: nameOf(same[0]!.night),
      entries: same,
    }));
    const isDated = nights.length > 1 || days.size > 1;
    const standing = standingOf(nights, isDated);
    const last = own.findLast(hasVerdict)?.night;
    if (standing && last && isOvertaken(last, own, all)) standing.detail += `; it has no result after ${nameOf(last)}`;
    return { title: withoutRound(own.at(-1)!.result).title, kubelet, nights, isDated, standing };
  });
}

/** The history of each spec that had more than one chance to run. */
export function historiesOf({ qualification }: Results, entries: Entry[], nights: Night[]): History[] {
  const specs = entries.filter(({ result }) => result.kind === "spec").sort((a, b) => a.night.index - b.night.index);
  const kubelets = qualification
    ? [...groupBy(specs, ({ column }) => column)].map(([name, own]) => ({ name, entries: own }))
    : followKubelets(specs);
  return kubelets
    .flatMap((kubelet) => historiesOn(kubelet, nights))
    .filter((history) => history.isDated || entriesIn(history).length > 1);
}

export function entriesIn({ nights }: History): Entry[] {
  return nights.flatMap(({ entries }) => entries);
}
