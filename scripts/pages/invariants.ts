import type { Invariant } from "../../lib/invariants/invariant.js";
import { INVARIANTS, WATCH_INVARIANTS } from "../../lib/invariants/judge.js";
import { page, table } from "./markdown.js";

const INTRODUCTION = `An invariant is a rule that a kubelet must keep whatever is done to it. [Explore](explore.md) says how the rules are
judged. The name of an invariant is the name of its check in a list of [known bugs](reference.md#your-own-known-bugs).
\`npm run docs:suites\` generates this page from \`lib/invariants\`, where each rule's exceptions are written beside it.`;

function tableOf(invariants: Invariant[]): string {
  const rows = invariants.map(({ id, title, promise, versions }) => [
    `\`${id}\``,
    `${title.replace(/^(?!startTime)./, (first) => first.toUpperCase())}.`,
    versions ?? "all",
    `[${promise.split(/[/#]/).findLast(Boolean)}](${promise})`,
  ]);
  return table(["Name", "Rule", "Versions", "Promised by"], rows);
}

export function invariantsPage(): string {
  const ofScenarios = INVARIANTS.filter(({ id }) => !WATCH_INVARIANTS.some((invariant) => invariant.id === id));
  return page(
    "# Invariants",
    INTRODUCTION,
    "## In every spec and every scenario",
    tableOf(WATCH_INVARIANTS),
    "## In scenarios",
    tableOf(ofScenarios),
  );
}
