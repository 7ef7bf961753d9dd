// Compares each node with its like. Between unlike nodes a difference is expected, and only told.
import { groupBy, type PlainObject } from "../../../base/objects.js";
import { canonicalJson, someOf } from "../../../base/text.js";
import type { CaseResult } from "../../../model/results.js";
import { isMapEntry, isZero, meaningOf } from "../../../parse/config-meaning.js";
import type { ListedNode } from "../../../providers/existing/nodes.js";
import { flatten } from "../../../surface/shapes.js";
import { DRIVER, DRIVER_UNPROVEN, mayHideDriver, whyLeftOut } from "./fields.js";
import { caseOf, Groups, shown, type Group } from "./groups.js";
import { withoutOwn } from "./own-values.js";

interface Seen {
  like: string;
  /** "1m" and "60s" are equal here, and so are a zero and an absent value. */
  meanings: PlainObject;
  /** The same, without the node's own name and addresses. */
  shapes: PlainObject;
  values: PlainObject;
  mayHideDriver: boolean;
}

/** An OS counts up to its major version, and Kubernetes up to its minor one: the rest moves with each patch. */
function likeOf({ os, node, version, software, role, instanceType }: ListedNode): string {
  const image = /^\D*\d*/.exec(node.osImage)![0].replace(/\(v?/, "").trim();
  const system = image.toLowerCase().includes(os) ? [image] : [os, image];
  return [...system, version?.series ?? software.kubelet, role, instanceType].filter(Boolean).join(", ");
}

function sidesOf(groups: Group<Seen>[], path: string): Group<Seen>[][] {
  const by = (field: "meanings" | "shapes"): Group<Seen>[][] => [
    ...groupBy(groups, ({ seen }) => canonicalJson([seen[field][path]])).values(),
  ];
  // A node may be named like a word in a value that all share.
  const [plain, shaped] = [by("meanings"), by("shapes")];
  return shaped.length < plain.length ? shaped : plain;
}

function differingPaths(groups: Group<Seen>[]): string[] {
  const paths = new Set(groups.flatMap(({ seen }) => Object.keys(seen.meanings)));
  return [...paths].sort().filter((path) => sidesOf(groups, path).length > 1);
}

function nodesOf(groups: Group<Seen>[]): string[] {
  return groups.flatMap(({ nodes }) => nodes);
}

export class Drift {
  private readonly found: Groups<Seen> = new Groups();
  private readonly ignored: string[];

  constructor(ignored: string[]) {
    this.ignored = ignored;
  }

  add(node: ListedNode, config: PlainObject): void {
    const values = flatten(config);
    const compared = Object.entries(values).filter(
      ([path, value]) =>
        !["apiVersion", "kind"].includes(path) &&
        !whyLeftOut(path, this.ignored) &&
        (isMapEntry(path) || !isZero(path, value)),
    );
    const meanings = Object.fromEntries(compared.map(([path, value]) => [path, meaningOf(path, value)]));
    const shapeOf = withoutOwn(node);
    const shapes = Object.fromEntries(Object.entries(meanings).map(([path, value]) => [path, shapeOf(value)]));
    const key = { like: likeOf(node), meanings, shapes, mayHideDriver: mayHideDriver(node, config) };
    this.found.add(node.id, key, { ...key, values });
  }

  /** The nodes that are compared with each other. */
  likes(): { nodes: string[]; like: string }[] {
    return [...this.byLike()].map(([like, groups]) => ({ like, nodes: nodesOf(groups) }));
  }

  /** The fields that nodes of one like agree on, and those of another do not share. */
  expectedDifferences(): string[] {
    const drifted = new Set([...this.byLike().values()].flatMap(differingPaths));
    return differingPaths(this.found.sorted()).filter((path) => !drifted.has(path));
  }

  /** For each like, one case for each field in which its nodes differ, or else one that says that they agree. */
  cases(target: string): CaseResult[] {
    const likes = [...this.byLike()];
    const compared = likes.filter(([, groups]) => nodesOf(groups).length > 1);
    if (compared.length === 0) return [];
    return likes.flatMap(([like, groups]): CaseResult[] => {
      const nodes = nodesOf(groups);
      if (nodes.length === 1) {
        const problem = { message: `no other node is like it (${like}), so it is compared with none` };
        return [
          { ...caseOf(target, { nodes }, "agrees with its like"), outcome: "skipped", skippedFor: "host", problem },
        ];
      }
      const paths = differingPaths(groups);
      if (paths.length === 0)
        return [{ ...caseOf(target, { nodes }, "have the same configuration"), outcome: "passed" }];
      const suite = likes.length === 1 ? "nodes" : `nodes (${like})`;
      return paths.map((path) => {
        const lines = sidesOf(groups, path).map(
          (same) => `  ${shown(path, same[0]!.seen.values[path])} on ${someOf(nodesOf(same), 20)}`,
        );
        const message = [`${path} differs:`, ...lines.slice(0, 20)].join("\n");
        const identity = {
          kind: "setting",
          id: `${suite}/${path}`,
          target,
          suite,
          title: `${suite} agree on ${path}`,
          seconds: 0,
        } as const;
        return path === DRIVER && groups.some(({ seen }) => seen.mayHideDriver)
          ? {
              ...identity,
              outcome: "skipped",
              skippedFor: "host",
              problem: { message: `not proven: ${DRIVER_UNPROVEN}. There, ${message}` },
            }
          : { ...identity, outcome: "failed", problem: { message } };
      });
    });
  }

  private byLike(): Map<string, Group<Seen>[]> {
    return groupBy(this.found.sorted(), ({ seen }) => seen.like);
  }
}
