import { HostError } from "../../base/errors.js";
import { groupBy } from "../../base/objects.js";
import { someOf } from "../../base/text.js";
import type { KubeApi } from "../../kube/api.js";
import { KubernetesVersion } from "../../model/version.js";
import { connect, namesIn, selectNodes, type ListedNode } from "./nodes.js";
import { CRAMPED, tightness, withFreeRoom, type Room } from "./room.js";
import type { ExistingOptions, ExistingTarget } from "./target.js";

/** Of a node whose kubelet has never told its own. */
const NO_VERSION = KubernetesVersion.of("0.0.0");
/** So many nodes of one kind are measured at a time, until one has room or so many have been. */
const CANDIDATES = { atATime: 10, most: 100 };
const MOST_LINES = 20;

type Measured = ListedNode & { free: Room };

/** Why no spec is meant for this node, whatever its health. */
function whyOutOfScope({ os, version, notReady, virtual }: ListedNode): string | undefined {
  if (virtual) return `it is a virtual node of ${virtual}, and the specs are for a kubelet that takes their pods`;
  if (os !== "linux") return `the OS is ${os}, and the specs are for Linux`;
  const isKnown = version ? version.is(">=1.17") : notReady !== undefined;
  return isKnown ? undefined : "the kubelet is not of Kubernetes 1.17 or later";
}

function whyUnfit(node: ListedNode): string | undefined {
  const { notReady, pressure } = node;
  const ill = notReady
    ? `not Ready: ${notReady}`
    : pressure && `under ${pressure}, so the kubelet would refuse or evict pods`;
  return whyOutOfScope(node) ?? ill;
}

function kindOf({ software, node }: ListedNode): string {
  return `kubelet ${software.kubelet}, ${software.runtime}, ${node.osImage}, ${node.architecture}`;
}

/** A kind of which no node is fit still has one chosen, so that the run does not pass without it. */
async function bestOf(api: KubeApi, alike: ListedNode[]): Promise<Measured[]> {
  const byTaint = (a: ListedNode, b: ListedNode): number => Number(a.isTainted) - Number(b.isTainted);
  const fit = alike.filter((node) => !whyUnfit(node)).sort((a, b) => a.reserved - b.reserved || byTaint(a, b));
  const candidates = fit.length > 0 ? fit.slice(0, CANDIDATES.most) : alike.slice(0, 1);
  const measured: Measured[] = [];
  while (candidates.length > 0 && !measured.some(({ free }) => tightness(free) === 0))
    measured.push(...(await withFreeRoom(api, candidates.splice(0, CANDIDATES.atATime))));
  // A taint yields to a lack of room. The control plane, and a node that is being emptied, never take a worker's place.
  const isCramped = ({ free }: Measured): number => Number(tightness(free) >= CRAMPED);
  const order = (a: Measured, b: Measured): number =>
    a.reserved - b.reserved || isCramped(a) - isCramped(b) || byTaint(a, b) || tightness(a.free) - tightness(b.free);
  return measured.sort(order).slice(0, 1);
}

function describeNode(each: Measured, standsForOthers: boolean): string {
  const { id, node, free, allocatable } = each;
  const room = free !== allocatable && Number.isFinite(free.pods) && `room for ${Math.max(0, free.pods)} more pods`;
  const others = standsForOthers && node.alike > 1 && `one of ${node.alike} such nodes`;
  return `  ${id}: ${[kindOf(each), room, others].filter(Boolean).join("; ")}`;
}

function tellUnfit(nodes: ListedNode[], words: string): string[] {
  const named = (same: ListedNode[]): string =>
    someOf(
      same.map(({ id }) => id),
      50,
    );
  return [...groupBy(nodes, (node) => whyUnfit(node) ?? "")].flatMap(([reason, same]) =>
    reason ? `${words} ${named(same)}: ${reason}` : [],
  );
}

/** Chooses the nodes to test: those that --nodes selects, or else one of each kind. It only reads. */
export async function discoverTargets(
  options: ExistingOptions,
  signal: AbortSignal,
): Promise<{ targets: ExistingTarget[]; notes: string[]; warnings: string[] }> {
  const visit = await connect(options, signal);
  const selected = await selectNodes(visit, options.nodes);
  const names = namesIn(options.nodes);
  // A node that has only just joined is of no kind yet.
  const isWanted = (node: ListedNode): boolean =>
    names.includes(node.id) || (!whyOutOfScope(node) && (node.version ?? options.nodes) !== undefined);
  const chosen: Measured[] = [];
  for (const alike of groupBy(selected.filter(isWanted), kindOf).values())
    for (const each of await (options.nodes === undefined ? bestOf : withFreeRoom)(visit.api, alike))
      chosen.push({ ...each, node: { ...each.node, alike: alike.length } });
  const ids = new Set(chosen.map(({ id }) => id));
  const warnings = [
    ...tellUnfit(
      selected.filter(({ id }) => !ids.has(id)),
      "left out",
    ),
    ...tellUnfit(chosen, "no spec can run on"),
  ];
  if (chosen.length === 0)
    throw new HostError(`no selected node of ${visit.where} can be tested: ${warnings.join("; ")}`);
  const lines =
    options.nodes === undefined || chosen.length <= MOST_LINES
      ? chosen.map((each) => describeNode(each, options.nodes === undefined))
      : [...groupBy(chosen, kindOf)].map(([kind, alike]) => `  ${someOf(alike.map(({ id }) => id))}: ${kind}`);
  return {
    targets: chosen.map((each) => ({ ...each, version: each.version ?? NO_VERSION, unfit: whyUnfit(each) })),
    notes: [`the server is ${visit.where}`, `the nodes to test are\n${lines.join("\n")}`],
    warnings,
  };
}
