// Turns breaches of invariants into cases.
import { shortHash, someOf } from "../../base/text.js";
import { INVARIANTS, INVARIANTS_SUITE, keyOf, WATCH_INVARIANTS, type Breach } from "../../invariants/judge.js";
import type { SeenBreach } from "../../invariants/timeline.js";
import type { Emit } from "../../model/events.js";
import type { CaseResult, PlannedCase } from "../../model/results.js";
import { describeFacts } from "../../model/symptom.js";
import { entryFor, type BugRules } from "./known-bugs.js";

const OWN_WRITE = "If a spec has itself written this status, declare `writesPodStatus: true` in its useNode().";

export function invariantCase(target: string, id: string, title: string): PlannedCase {
  return {
    kind: "invariant",
    id: `invariants/${id}`,
    target,
    suite: INVARIANTS_SUITE,
    title: `${INVARIANTS_SUITE} ${title}`,
  };
}

/** The case of a breach: a failure, unless a known bug excuses it. `account` says where and how often it was seen. */
export function breachCase(
  breach: Pick<Breach, "invariant" | "symptom" | "facts" | "observed" | "detail">,
  account: string[],
  { target, bugs }: { target: string; bugs: BugRules },
): CaseResult {
  const { invariant, symptom, facts, observed, detail } = breach;
  const { title = invariant, promise } = INVARIANTS.find(({ id }) => id === invariant) ?? {};
  const [summary = ""] = observed.split("\n");
  const lines = [
    `${summary}${detail ? ` (${detail})` : ""}`,
    ...(promise
      ? [`Promised by ${promise}`, `Symptom ${[symptom, describeFacts(facts)].filter(Boolean).join(", with ")}`]
      : []),
    ...account,
  ];
  const result: CaseResult = {
    ...invariantCase(target, shortHash(keyOf(breach), 8), `${title}: ${summary}`),
    outcome: "failed",
    seconds: 0,
    problem: { message: lines.join("\n"), checks: [{ name: invariant, observed, ...(promise && { symptom, facts }) }] },
  };
  const bug = bugs.match(result, result.title);
  if (bug && bugs.excuses(bug))
    return { ...result, outcome: "known-bug", knownBug: { link: bug.link, summary: bug.summary } };
  const notes = bug && [
    `This matches the known bug ${bug.link}, which excuses your own kubelet only with --known-bugs built-in.`,
  ];
  return { ...result, notes, knownBugEntry: entryFor(result, result.title, bugs.version) };
}

/** Folds what the specs of a run meet into one case for each kind of breach. */
export class SpecBreaches {
  private readonly emit: Emit;
  private readonly cases: Map<string, { result: CaseResult; specs: Map<string, string> }> = new Map();

  constructor(emit: Emit) {
    this.emit = emit;
  }

  get results(): CaseResult[] {
    return [...this.cases.values()].map(({ result }) => result);
  }

  add(
    breach: SeenBreach,
    { id, target, title, rerun }: Pick<CaseResult, "id" | "target" | "title" | "rerun">,
    bugs: BugRules,
  ): void {
    const key = JSON.stringify([target, keyOf(breach)]);
    const earlier = this.cases.get(key);
    if (earlier?.specs.has(id)) return;
    const specs = new Map(earlier?.specs).set(id, title);
    const found = breachCase(
      breach,
      [
        `Met by ${someOf(
          [...new Set(specs.values())].map((it) => `"${it}"`),
          10,
        )}.`,
      ],
      { target, bugs },
    );
    const isOfStatus = WATCH_INVARIANTS.some((invariant) => invariant.id === breach.invariant);
    const result: CaseResult = {
      ...found,
      metBy: [...specs.keys()],
      notes: [
        `The timeline is that of ${isOfStatus ? `the pod ${breach.pod}` : "the driver"} in the last of these specs.`,
        ...(found.outcome === "failed" && isOfStatus ? [OWN_WRITE] : []),
        ...(found.notes ?? []),
      ],
      timeline: breach.timeline,
      rerun,
    };
    this.cases.set(key, { result, specs });
    this.emit({ type: "case-finished", result });
  }
}
