import { escapeRegExp, shellQuote } from "../../base/text.js";
import type { Emit } from "../../model/events.js";
import type { CaseResult } from "../../model/results.js";
import { countsAsFailure } from "../../model/verdict.js";
import { messageOf } from "../../base/errors.js";
import { redact } from "../../base/redact.js";
import type { RunOptions } from "../options.js";
import type { PlannedSpec } from "../plan/plan.js";
import type { SeenBreach } from "../../invariants/timeline.js";
import { SpecBreaches } from "./breaches.js";
import type { BugRules } from "./known-bugs.js";

type Ending = Omit<CaseResult, keyof PlannedSpec["case"] | "seconds"> & { seconds?: number };

/** Keeps each planned spec's one outcome. */
export class SpecResults {
  private readonly emit: Emit;
  private readonly options: RunOptions;
  private readonly results: Map<PlannedSpec, CaseResult> = new Map();
  /** --bail asks before every step, and a fleet has a hundred thousand results. */
  private readonly wrong: Set<PlannedSpec> = new Set();
  private readonly breaches: SpecBreaches;

  constructor(emit: Emit, options: RunOptions) {
    this.emit = emit;
    this.options = options;
    this.breaches = new SpecBreaches(emit);
  }

  settle(spec: PlannedSpec, ending: Ending): void {
    const needsRerun = ending.outcome !== "passed" && ending.outcome !== "skipped";
    const result = { seconds: 0, ...ending, ...spec.case, rerun: needsRerun ? this.rerunCommand(spec) : undefined };
    this.results.set(spec, result);
    if (this.isWrong(result)) this.wrong.add(spec);
    else this.wrong.delete(spec);
    this.emit({ type: "case-finished", result });
  }

  addBreach(spec: PlannedSpec, breach: SeenBreach, bugs: BugRules): void {
    this.breaches.add(breach, { ...spec.case, rerun: this.rerunCommand(spec) }, bugs);
  }

  /** Gives the same ending to each of these specs that has none yet. */
  settleRest(specs: PlannedSpec[], ending: Ending): void {
    for (const spec of specs) if (!this.results.has(spec)) this.settle(spec, ending);
  }

  /** Settles the specs that a step's error has kept from running. */
  settleNotRun(specs: PlannedSpec[], error: unknown): void {
    const message = `not run, because set-up failed: ${redact(messageOf(error)).split("\n")[0]}`;
    this.settleRest(specs, { outcome: "error", problem: { message } });
  }

  resultOf(spec: PlannedSpec): CaseResult | undefined {
    return this.results.get(spec);
  }

  anyWrong(specs?: PlannedSpec[]): boolean {
    const hasWrongSpec = specs ? specs.some((spec) => this.wrong.has(spec)) : this.wrong.size > 0;
    return hasWrongSpec || [...this.breaches.results].some((result) => this.isWrong(result));
  }

  private isWrong(result: CaseResult): boolean {
    return result.outcome === "error" || countsAsFailure(result, this.options.strict);
  }

  private rerunCommand({ case: { target }, declared }: PlannedSpec): string {
    const { existing, image, sides, rerunArgs } = this.options;
    const version = existing ? ["--nodes", target] : image || sides ? [] : ["--kubernetes", target];
    return [
      "npx",
      "nodeproof",
      sides ? "qualify" : "run",
      ...version,
      ...rerunArgs,
      "--grep",
      `^${escapeRegExp(declared.title)}$`,
    ]
      .map(shellQuote)
      .join(" ");
  }
}
