import { inspect } from "node:util";
import { INVARIANTS } from "../../invariants/judge.js";
import type { KubeletSettings } from "../../kubelet/settings.js";
import type { Finding } from "./finding.js";

const SECONDS_A_REPLAY = 600;

function literal(value: unknown): string {
  return inspect(value, { depth: null, breakLength: Infinity, compact: true, maxArrayLength: null });
}

/** A spec that fails for as long as the kubelet has this finding. Every text in it is a string literal. */
export function specFileOf({ best: { steps, breach }, frequency }: Finding, settings: KubeletSettings): string {
  const { invariant, symptom, facts } = breach;
  const title = INVARIANTS.find(({ id }) => id === invariant)?.title;
  const times = frequency.replays > 0 && frequency.reproduced === frequency.replays ? 1 : 5;
  const call = `await replay(node, steps${title ? `, ${literal({ invariant, symptom, facts })}` : ""});`;
  return `import { replay, useNode, type Step } from "nodeproof";

const steps: Step[] = [
${steps.map((step) => `  ${literal(step)},`).join("\n")}
];

describe("Finding", () => {
  const node = useNode(${literal({ ...settings, timeout: times * SECONDS_A_REPLAY })});

  it(${literal(title ?? invariant)}, async () => {
    ${times === 1 ? call : `// Not every replay shows it.\n    for (let round = 0; round < ${times}; round++) ${call}`}
  });
});`;
}
