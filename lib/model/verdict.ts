import type { CaseResult, Results, Run } from "./results.js";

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

const QUALIFICATION_VERDICTS = { qualified: "ok", rejected: "wrong", inconclusive: "no-answer" } as const;

/** The verdict of a whole report: a qualification's own, or else the worst of its runs. */
export function overallVerdict({ runs, merge, qualification }: Results): Verdict {
  if (qualification) return QUALIFICATION_VERDICTS[qualification.verdict];
  const verdicts = runs.map(verdictOf);
  if (verdicts.includes("wrong")) return "wrong";
  return verdicts.includes("no-answer") || merge?.gaps.length ? "no-answer" : "ok";
}
