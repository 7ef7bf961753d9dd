import type { CaseResult, Run } from "./results.js";

/** "wrong": the thing under test is at fault. "no-answer": the run cannot tell. */
export type Verdict = "ok" | "wrong" | "no-answer";

export function countsAsFailure({ outcome }: CaseResult, strict: boolean): boolean {
  return outcome === "failed" || (strict && (outcome === "flaky" || outcome === "known-bug"));
}

export function verdictOf(run: Run): Verdict {
  if (run.cases.some((result) => countsAsFailure(result, run.strict))) return "wrong";
  if (!run.finishedAt || run.interruptedBy || run.cases.some(({ outcome }) => outcome === "error")) return "no-answer";
  const specs = run.cases.filter(({ kind, skippedFor }) => kind === "spec" && skippedFor !== "version");
  return specs.length > 0 && specs.every(({ outcome }) => outcome === "skipped") ? "no-answer" : "ok";
}
