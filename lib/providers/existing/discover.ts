import { HostError } from "../../base/errors.js";
import { groupBy } from "../../base/objects.js";
import { someOf } from "../../base/text.js";
import { KubernetesVersion } from "../../model/version.js";
import { connect, namesIn, selectNodes, type ListedNode } from "./nodes.js";
import type { ExistingOptions, ExistingTarget } from "./target.js";

/** Of a node whose kubelet has never told its own. */
const NO_VERSION = KubernetesVersion.of("0.0.0");

/** Why no spec is meant for this node, whatever its health. */
function whyOutOfScope({ os, version, notReady }: ListedNode): string | undefined {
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
function bestOf(alike: ListedNode[]): ListedNode[] {
  const isUnfit = (node: ListedNode): number => Number(whyUnfit(node) !== undefined);
  return alike.toSorted((a, b) => isUnfit(a) - isUnfit(b) || a.reserved - b.reserved).slice(0, 1);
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
  const chosen = [...groupBy(selected.filter(isWanted), kindOf).values()].flatMap((alike) =>
    (options.nodes === undefined ? bestOf(alike) : alike).map((each) => ({
      ...each,
      node: { ...each.node, alike: alike.length },
    })),
  );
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
  const lines = chosen.map((each) => {
    const { alike } = each.node;
    return `  ${each.id}: ${kindOf(each)}${options.nodes === undefined && alike > 1 ? `; one of ${alike} such nodes` : ""}`;
  });
  return {
    targets: chosen.map((each) => ({ ...each, version: each.version ?? NO_VERSION, unfit: whyUnfit(each) })),
    notes: [`the server is ${visit.where}`, `the nodes to test are\n${lines.join("\n")}`],
    warnings,
  };
}
