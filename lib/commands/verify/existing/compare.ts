// Sorts nodes into groups that agree, and makes the report's cases of those.
import { groupBy, type PlainObject } from "../../../base/objects.js";
import { redact } from "../../../base/redact.js";
import { canonicalJson, someOf } from "../../../base/text.js";
import { lineOf, show, showPath } from "../../../config/diagnostic.js";
import { holds, valueAt } from "../../../config/paths.js";
import type { Setting } from "../../../config/plan/plan.js";
import type { CaseResult } from "../../../model/results.js";
import { isMapEntry, isZero, meaningOf } from "../../../parse/config-meaning.js";
import { flatten } from "../../../surface/shapes.js";

/** Each node has its own value of these. */
const OWN_TO_A_NODE = /^(providerID|podCIDR|address|tlsCertFile|tlsPrivateKeyFile|apiVersion|kind)$/;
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

export function nameOf({ nodes }: { nodes: string[] }): string {
  return someOf(nodes, 3);
}

function shown(path: string, value: unknown): string {
  return SECRET.test(path) ? "(hidden)" : redact(show(value));
}

function caseOf(target: string, group: { nodes: string[] }, name: string): Omit<CaseResult, "outcome"> {
  const suite = nameOf(group);
  return { kind: "setting", id: `${group.nodes[0]}/${name}`, target, suite, title: `${suite} ${name}`, seconds: 0 };
}

export type Held = { holds: boolean; effective: unknown }[];

/** What a node makes of each setting, and a key that is equal for nodes that mean the same. */
export function holdAgainst(
  settings: Setting[],
  faulty: Set<Setting>,
  config: PlainObject,
): [key: unknown, seen: Held] {
  const seen = settings.map((setting) => {
    const effective = valueAt(config, setting.path);
    // /configz leaves out a field that is false or empty, and a misspelt one must not pass for that.
    const isUnknown = effective === undefined && faulty.has(setting);
    return { holds: !isUnknown && holds(config, setting.path, setting.asked), effective };
  });
  return [seen.map((one, index) => one.holds || [meaningOf(settings[index]!.path.join("."), one.effective)]), seen];
}

export function casesOfFile(target: string, file: string, settings: Setting[], group: Group<Held>): CaseResult[] {
  return settings.map(({ path, asked, at }, index) => {
    const { holds, effective } = group.seen[index]!;
    const name = showPath(path);
    const [expected, actual] = [shown(name, asked), shown(name, effective ?? (holds ? asked : undefined))];
    const result = { ...caseOf(target, group, name), notes: [`asked: ${expected}`, `effective: ${actual}`] };
    if (holds) return { ...result, outcome: "passed" };
    const line = lineOf({ severity: "error", at, message: "" });
    const message = `${file}:${line}: ${name} is ${actual}, not ${expected}, on ${someOf(group.nodes, 20)}`;
    return { ...result, outcome: "failed", problem: { message, expected, actual } };
  });
}

/** A config by its meaning: "1m" and "60s" are equal, and so are a zero and an absent value. */
export function meaningsOf(config: PlainObject): [key: PlainObject, seen: PlainObject] {
  const values = Object.entries(flatten(config)).filter(
    ([path, value]) => !OWN_TO_A_NODE.test(path) && (isMapEntry(path) || !isZero(path, value)),
  );
  return [Object.fromEntries(values.map(([path, value]) => [path, meaningOf(path, value)])), flatten(config)];
}

/** One case for each field in which the groups differ. If they are one group, a case that says so. */
export function casesOfDifferences(
  target: string,
  groups: Group<[meanings: PlainObject, values: PlainObject]>[],
): CaseResult[] {
  const all = { nodes: groups.flatMap(({ nodes }) => nodes) };
  if (all.nodes.length < 2) return [];
  if (groups.length === 1) return [{ ...caseOf(target, all, "have the same configuration"), outcome: "passed" }];
  const paths = [...new Set(groups.flatMap(({ seen: [meanings] }) => Object.keys(meanings)))].sort();
  return paths.flatMap((path): CaseResult[] => {
    const sides = [...groupBy(groups, ({ seen: [meanings] }) => canonicalJson([meanings[path]])).values()];
    if (sides.length === 1) return [];
    const lines = sides.map(
      (same) =>
        `  ${shown(path, same[0]!.seen[1][path])} on ${someOf(
          same.flatMap(({ nodes }) => nodes),
          20,
        )}`,
    );
    const message = [`${showPath(path.split("."))} differs:`, ...lines.slice(0, 20)].join("\n");
    const identity = {
      kind: "setting",
      id: `nodes/${path}`,
      target,
      suite: "nodes",
      title: `nodes agree on ${path}`,
    } as const;
    return [{ ...identity, seconds: 0, outcome: "failed", problem: { message } }];
  });
}

export function casesOfUnread(target: string, unread: Map<string, string>): CaseResult[] {
  return [...groupBy(unread, ([, cause]) => cause)].map(([cause, entries]) => {
    const nodes = entries.map(([node]) => node).sort();
    const problem = { message: `/configz cannot be read on ${someOf(nodes, 200)}: ${cause}` };
    return { ...caseOf(target, { nodes }, "can be read"), outcome: "error", problem };
  });
}
