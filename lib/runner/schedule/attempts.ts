import type { CaseResult } from "../../model/results.js";
import type { KnownBug } from "./known-bugs.js";

/** How often a spec is run again to tell a race from a kubelet that always fails in the same way. */
const MOST_RERUNS = 3;

export interface Attempt {
  result: CaseResult;
  /** The entry of the catalogue that a failure looks like. */
  bug?: KnownBug;
}

export interface AttemptRules {
  retries: number;
  /** False for a kubelet of the user's own, which only the bugs that they name excuse. */
  excusesKnownBugs: boolean;
}

function withRemark(result: CaseResult, remark: string): CaseResult {
  return { ...result, problem: { ...result.problem, message: `${result.problem?.message}\n${remark}` } };
}

/** The attempts at one spec, and the one result that they add up to. */
export class Attempts {
  readonly all: Attempt[] = [];
  private readonly rules: AttemptRules;

  constructor(rules: AttemptRules) {
    this.rules = rules;
  }

  wantsAnother(): boolean {
    const last = this.all.at(-1);
    if (!last || !["failed", "error"].includes(last.result.outcome) || this.isKnown(last)) return false;
    const reruns = Math.min(MOST_RERUNS, this.all.filter((attempt) => this.mayBeRace(attempt)).length);
    return this.all.length <= this.rules.retries + reruns;
  }

  /** Only a later pass outweighs a failure, and only a later verdict an error. */
  result(): CaseResult | undefined {
    const last = this.all.at(-1);
    if (!last) return undefined;
    const failures = this.all.filter(({ result }) => result.outcome === "failed");
    const unknown = failures.findLast((attempt) => !this.mayBeRace(attempt) && !this.isKnown(attempt));
    if (last.result.outcome === "passed") {
      const race = unknown ? undefined : failures.at(-1);
      if (race) return this.excused(race);
      return { ...this.described(last), outcome: this.all.length > 1 ? "flaky" : "passed" };
    }
    const failure = unknown ?? failures.at(-1);
    if (failure) return this.isKnown(failure) ? this.excused(failure) : this.unexcused(failure);
    return this.described(this.all.findLast(({ result }) => result.outcome === "error") ?? last);
  }

  isKnown({ bug }: Pick<Attempt, "bug">): boolean {
    return this.excuses(bug) && !bug?.intermittent;
  }

  private mayBeRace({ bug }: Attempt): boolean {
    return this.excuses(bug) && bug?.intermittent === true;
  }

  private excuses(bug: KnownBug | undefined): boolean {
    return bug !== undefined && (this.rules.excusesKnownBugs || bug.isNamed === true);
  }

  private excused(attempt: Attempt): CaseResult {
    const { bug } = attempt;
    return {
      ...this.described(attempt),
      outcome: "known-bug",
      knownBug: bug && { link: bug.link, summary: bug.summary },
    };
  }

  private unexcused(attempt: Attempt): CaseResult {
    const result = this.described(attempt);
    if (!attempt.bug) return result;
    const reruns = this.all.length - 1;
    const why = !this.excuses(attempt.bug)
      ? "No known bug excuses a kubelet that is given with --kubelet, unless you add --known-bugs built-in."
      : reruns > 0
        ? `That bug is intermittent, but the spec passed on no rerun, of ${reruns}.`
        : "That bug is intermittent, but the run ended before a rerun could pass.";
    return withRemark(result, `This matches the known bug ${attempt.bug.link}: ${attempt.bug.summary} ${why}`);
  }

  /** The attempt's own record, with those before it, and a note on each after it. */
  private described(attempt: Attempt): CaseResult {
    const index = this.all.indexOf(attempt);
    const earlierAttempts = this.all
      .slice(0, index)
      .flatMap(({ result: { outcome, problem } }) =>
        problem && (outcome === "failed" || outcome === "error") ? [{ outcome, problem }] : [],
      );
    const later = this.all.slice(index + 1).map(({ result: { outcome, problem } }, offset) => {
      const why = problem ? `: ${problem.message.split("\n")[0]}` : ".";
      return `Attempt ${index + offset + 2} ended as ${outcome}${why}`;
    });
    return {
      ...attempt.result,
      ...(earlierAttempts.length > 0 && { earlierAttempts }),
      ...(later.length > 0 && { notes: [...(attempt.result.notes ?? []), ...later] }),
    };
  }
}
