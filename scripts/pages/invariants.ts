import type { Invariant } from "../../lib/invariants/invariant.js";
import { INVARIANTS, WATCH_INVARIANTS } from "../../lib/invariants/judge.js";
import { page, table } from "./markdown.js";

const INTRODUCTION = `An invariant is a rule that a kubelet must keep whatever is done to it. [Explore](explore.md) says how the rules are
judged. A [known bug](reference.md#your-own-known-bugs) names an invariant, one of its symptoms, and the facts that identify it.
\`npm run docs:suites\` generates this page from \`lib/invariants\`, where each rule's exceptions are written beside it.`;

function tableOf(invariants: Invariant[]): string {
  const rows = invariants.map(({ id, title, promise, versions, symptoms }) => [
    `\`${id}\``,
    `${title.replace(/^(?!startTime)./, (first) => first.toUpperCase())}.`,
    Object.entries(symptoms)
      .map(([code, facts]) => `\`${code}\`${facts.length > 0 ? ` (${facts.join(", ")})` : ""}`)
      .join(", "),
    versions ?? "all",
    `[${promise.split(/[/#]/).findLast(Boolean)}](${promise})`,
  ]);
  return table(["Name", "Rule", "Symptoms and their facts", "Versions", "Promised by"], rows);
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
