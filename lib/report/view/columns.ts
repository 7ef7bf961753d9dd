// The kubelets of a report. The nodes of one kind share a column, so that a fleet is as readable as two versions.
import { groupBy } from "../../base/objects.js";
import type { Results, Target } from "../../model/results.js";
import type { Entry } from "./entry.js";
import { kubeletVersion, sidesOf, targetOf } from "./kubelet-name.js";
import { plural } from "./text.js";
import { describeSoftware, type Tested } from "./traits.js";

export interface Column {
  name: string;
  /** Several, if they are nodes of one kind. */
  kubelets: string[];
  /** What they ran on when they last ran. Empty if that is not known. */
  software: string;
}

interface Kubelet {
  name: string;
  tested: Tested[];
  /** The version, runtime, OS image and architecture of a node, and its side in a qualification. */
  kind?: string[];
}

/** Such as "one of 12 nodes of its type". By default a run tests one node of each type. */
export function describeAlike({ node }: Target, tested = 1): string {
  if (!node || node.alike <= tested) return "";
  return `${tested === 1 ? "one" : tested} of ${node.alike} nodes of its type`;
}

function kubeletOf(name: string, entries: Entry[], results: Results): Kubelet {
  const last = entries.reduce((latest, entry) => (entry.night.index < latest.night.index ? latest : entry));
  const recent = entries.filter(({ night, ran }) => night.day === last.night.day && ran === last.ran);
  const parts = groupBy(recent, ({ run, result }) => `${run.id}\n${result.target}`);
  const tested = [...parts.values()].map(([entry]) => ({
    run: entry!.run,
    target: targetOf(entry!.run, entry!.result.target),
  }));
  const { run, target } = tested.at(-1)!;
  const { node, software } = target;
  const side = sidesOf(results, run).join(" and ");
  const kind = node && [kubeletVersion(target), software?.runtime ?? "", node.osImage, node.architecture, side];
  return { name, tested, kind };
}

export function columnsOf(entries: Entry[], results: Results): Column[] {
  const all = [...groupBy(entries, ({ kubelet }) => kubelet)].map(([name, own]) => kubeletOf(name, own, results));
  const { compare } = new Intl.Collator("en", { numeric: true });
  if (!results.qualification) all.sort((a, b) => compare(a.name, b.name));
  const isTelling = (trait: number): boolean =>
    trait === 0 || new Set(all.flatMap(({ kind }) => kind?.[trait] ?? [])).size > 1;
  return [...groupBy(all, ({ name, kind }) => JSON.stringify(kind ?? name)).values()].map((alike) => {
    const { name, kind = [] } = alike[0]!;
    const traits = kind.filter((value, trait) => value !== "" && isTelling(trait));
    const tested = alike.flatMap((kubelet) => kubelet.tested);
    return {
      name: alike.length > 1 ? `${traits.join(", ")} (${plural(alike.length, "node")})` : name,
      kubelets: alike.map((kubelet) => kubelet.name),
      software: [describeSoftware(tested), describeAlike(tested.at(-1)!.target, alike.length)]
        .filter(Boolean)
        .join("; "),
    };
  });
}

/** Finds the column of a result. */
export function columnFinder(columns: Column[]): (entry: Entry) => Column {
  const byKubelet = new Map(columns.flatMap((column) => column.kubelets.map((kubelet) => [kubelet, column])));
  return ({ kubelet }) => byKubelet.get(kubelet)!;
}
