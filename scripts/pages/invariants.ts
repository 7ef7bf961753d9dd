import { DRIVER_INVARIANTS } from "../../lib/invariants/drivers/rules.js";
import type { Invariant } from "../../lib/invariants/invariant.js";
import { NODE_INVARIANTS, WATCH_INVARIANTS } from "../../lib/invariants/judge.js";
import { page, table } from "./markdown.js";

const INTRODUCTION = `An invariant is a rule that a kubelet must keep whatever is done to it. [Explore](explore.md) says how the rules are
judged. Under each rule stand its symptoms, each with the names of its [facts](#the-values-of-facts). A
[known bug](reference.md#how-an-entry-is-matched) is matched by those.
\`npm run docs:suites\` generates this page from \`lib/invariants\`, where each rule's exceptions are written beside it.`;

const FACTS = [
  ["`container`", "`app`, `init`, `sidecar`, `ephemeral`"],
  ["`state`", "`running`, `waiting`, `terminated`, `absent`"],
  ["`phase`, `formerPhase`, `restartPolicy`", "As in the API"],
  ["`reason`, `formerReason`", "As in the API, or `none`"],
  ["`after`", "`nothing`, `kubelet-restart`, `runtime-restart`, `restart`, `lost-sandbox`, `deadline`, `deletion`"],
  ["`stage`", "`running`, `terminating`, `past-deadline`, `finished`"],
  ["`ending`", "`deadline`, `apps-ended`, `init-failed`, `lost-sandbox`"],
  ["`driver`", "`CSI`, `DRA`, `device plugin`"],
  ["`step`", "`stage`, `publish`, `prepare`"],
  ["`outcome`", "`OK`, a code of gRPC, `abandoned`, `open`"],
  ["`ending` of `address-missing`, and any other", "`true`, `false`"],
];

function sectionOf({ id, title, promise, versions, symptoms }: Invariant): string[] {
  const rule = title.replace(/^(?!startTime)./, (first) => first.toUpperCase());
  const source = `[${promise.split(/[/#]/).findLast(Boolean)}](${promise})`;
  const items = Object.entries(symptoms).map(
    ([code, facts]) => `- \`${code}\`${facts.length > 0 ? `: ${facts.join(", ")}` : ""}`,
  );
  return [`### ${id}`, `${rule}. Promised by ${source}${versions ? `, in \`${versions}\`` : ""}.`, items.join("\n")];
}

export function invariantsPage(): string {
  return page(
    "# Invariants",
    INTRODUCTION,
    "## In every spec and every scenario",
    ...WATCH_INVARIANTS.flatMap(sectionOf),
    "## In every spec and every scenario that has a driver",
    ...DRIVER_INVARIANTS.flatMap(sectionOf),
    "## In scenarios",
    ...NODE_INVARIANTS.flatMap(sectionOf),
    "## The values of facts",
    table(["Fact", "Values"], FACTS),
  );
}
