// Holds nodes against the settings of a file.
import type { PlainObject } from "../../../base/objects.js";
import { someOf } from "../../../base/text.js";
import { lineOf, showPath } from "../../../config/diagnostic.js";
import { holds, valueAt } from "../../../config/paths.js";
import type { Setting } from "../../../config/plan/plan.js";
import type { CaseResult } from "../../../model/results.js";
import { meaningOf } from "../../../parse/config-meaning.js";
import type { ListedNode } from "../../../providers/existing/nodes.js";
import { DRIVER, DRIVER_UNPROVEN, mayHideDriver } from "./fields.js";
import { caseOf, shown, type Group } from "./groups.js";

export type Held = { holds: boolean; effective: unknown; isUnproven: boolean }[];

/** What a node makes of each setting, and a key that is equal for nodes that mean the same. */
export function holdAgainst(
  settings: Setting[],
  faulty: Set<Setting>,
  node: ListedNode,
  config: PlainObject,
): [key: unknown, seen: Held] {
  const seen = settings.map((setting) => {
    const effective = valueAt(config, setting.path);
    // /configz leaves out a field that is false or empty, and a misspelt one must not pass for that.
    const isUnknown = effective === undefined && faulty.has(setting);
    const isUnproven = setting.path[0] === DRIVER && !faulty.has(setting) && mayHideDriver(node, config);
    return { holds: !isUnknown && holds(config, setting.path, setting.asked), effective, isUnproven };
  });
  const key = seen.map((one, index) => [
    one.isUnproven,
    one.holds || [meaningOf(settings[index]!.path.join("."), one.effective)],
  ]);
  return [key, seen];
}

export function casesOfFile(target: string, file: string, settings: Setting[], group: Group<Held>): CaseResult[] {
  return settings.map(({ path, asked, at }, index) => {
    const { holds, effective, isUnproven } = group.seen[index]!;
    const name = showPath(path);
    const [expected, actual] = [shown(name, asked), shown(name, effective ?? (holds ? asked : undefined))];
    const result = { ...caseOf(target, group, name), notes: [`asked: ${expected}`, `effective: ${actual}`] };
    if (isUnproven) {
      const message = `${name} is not proven: it reads ${actual}, but ${DRIVER_UNPROVEN}`;
      return { ...result, outcome: "skipped", skippedFor: "host", problem: { message } };
    }
    if (holds) return { ...result, outcome: "passed" };
    const line = lineOf({ severity: "error", at, message: "" });
    const message = `${file}:${line}: ${name} is ${actual}, not ${expected}, on ${someOf(group.nodes, 20)}`;
    return { ...result, outcome: "failed", problem: { message, location: { file, line }, expected, actual } };
  });
}
