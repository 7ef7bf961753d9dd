import { HostError } from "../../base/errors.js";
import { groupBy } from "../../base/objects.js";
import { someOf } from "../../base/text.js";
import { connect, selectNodes, type ListedNode } from "./nodes.js";
import type { ExistingOptions, ExistingTarget } from "./target.js";

function whyLeftOut({ os, notReady, pressure, version }: ListedNode): string | undefined {
  if (os !== "linux") return `the OS is ${os}, and the specs are for Linux`;
  if (notReady) return `not Ready: ${notReady}`;
  if (pressure) return `under ${pressure}, so the kubelet would refuse or evict pods`;
  return version?.is(">=1.17") ? undefined : "the kubelet is not of Kubernetes 1.17 or later";
}

function kindOf({ software, node }: ListedNode): string {
  return `kubelet ${software.kubelet}, ${software.runtime}, ${node.osImage}, ${node.architecture}`;
}

/** Chooses the nodes to test: those that --nodes selects, or else one of each kind. It only reads. */
export async function discoverTargets(
  options: ExistingOptions,
  signal: AbortSignal,
): Promise<{ targets: ExistingTarget[]; notes: string[]; warnings: string[] }> {
  const visit = await connect(options, signal);
  const byReason = groupBy(await selectNodes(visit, options.nodes), (node) => whyLeftOut(node) ?? "");
  const warnings = [...byReason]
    .filter(([reason]) => reason)
    .map(
      ([reason, nodes]) =>
        `left out ${someOf(
          nodes.map(({ id }) => id),
          50,
        )}: ${reason}`,
    );
  const kinds = [...groupBy(byReason.get("") ?? [], kindOf).values()];
  if (kinds.length === 0)
    throw new HostError(`no selected node of ${visit.where} can be tested: ${warnings.join("; ")}`);
  const chosen = kinds.flatMap((alike) => {
    const nodes = options.nodes === undefined ? alike.toSorted((a, b) => a.reserved - b.reserved).slice(0, 1) : alike;
    return nodes.map((each) => ({ ...each, node: { ...each.node, alike: alike.length } }));
  });
  const lines = chosen.map((each) => {
    const { alike } = each.node;
    return `  ${each.id}: ${kindOf(each)}${options.nodes === undefined && alike > 1 ? `; one of ${alike} such nodes` : ""}`;
  });
  return {
    targets: chosen.map((each) => ({ ...each, version: each.version! })),
    notes: [`the server is ${visit.where}`, `the nodes to test are\n${lines.join("\n")}`],
    warnings,
  };
}
