// Sorts nodes into groups that agree, so that a report tells of each group once.
import { groupBy } from "../../../base/objects.js";
import { redact } from "../../../base/redact.js";
import { canonicalJson, someOf } from "../../../base/text.js";
import { show } from "../../../config/diagnostic.js";
import type { CaseResult } from "../../../model/results.js";

const SECRET = /^staticPodURLHeader\b/;

/** Nodes that agree. */
export interface Group<Seen> {
  nodes: string[];
  seen: Seen;
}

export class Groups<Seen> {
  private readonly byKey: Map<string, Group<Seen>> = new Map();

  add(node: string, key: unknown, seen: Seen): void {
    const text = canonicalJson(key);
    if (!this.byKey.get(text)?.nodes.push(node)) this.byKey.set(text, { nodes: [node], seen });
  }

  /** The largest first. */
  sorted(): Group<Seen>[] {
    const byName = (a: string, b: string): number => a.localeCompare(b, "en", { numeric: true });
    const groups = [...this.byKey.values()].map(({ nodes, seen }) => ({ nodes: nodes.toSorted(byName), seen }));
    return groups.sort((a, b) => b.nodes.length - a.nodes.length || byName(a.nodes[0]!, b.nodes[0]!));
  }
}

function nameOf({ nodes }: { nodes: string[] }): string {
  return someOf(nodes, 3);
}

export function shown(path: string, value: unknown): string {
  return SECRET.test(path) ? "(hidden)" : redact(show(value));
}

export function caseOf(target: string, group: { nodes: string[] }, name: string): Omit<CaseResult, "outcome"> {
  const suite = nameOf(group);
  return { kind: "setting", id: `${group.nodes[0]}/${name}`, target, suite, title: `${suite} ${name}`, seconds: 0 };
}

export function casesOfUnread(target: string, unread: Map<string, string>): CaseResult[] {
  return [...groupBy(unread, ([, cause]) => cause)].map(([cause, entries]) => {
    const nodes = entries.map(([node]) => node).sort();
    const problem = { message: `/configz cannot be read on ${someOf(nodes, 200)}: ${cause}` };
    return { ...caseOf(target, { nodes }, "can be read"), outcome: "error", problem };
  });
}
