import { canonicalJson } from "../../base/text.js";
import { steady } from "../../base/volatile.js";
import type { History } from "../../invariants/history.js";
import { keyOf, type Breach } from "../../invariants/judge.js";
import { isCrash } from "../../kubelet/crashes.js";
import type { Step } from "../../model/scenario.js";
import type { JobResult } from "../../runner/lane-child/protocol.js";
import { cutsOf, project, tidy, type Draft } from "./cuts.js";

const REPLAYS = 3;
/** How many cuts of one finding are tried side by side. */
const CUTS_AT_ONCE = 3;

/** A scenario in which a breach was seen. A crash leaves evidence in place of a history. */
export interface Sighting {
  steps: Step[];
  breach: Breach;
  history?: History;
  artifacts?: string[];
}

/** The breaches of a scenario. One that failed without a history met a crash, or a node that did not come back. */
export function sightingsIn(steps: Step[], { outcome, trial, problem, artifacts }: JobResult): Sighting[] {
  if (outcome !== "failed")
    return (trial?.breaches ?? []).map((breach) => ({ steps, breach, history: trial?.history }));
  const crash = problem?.checks?.find(isCrash);
  const [failed] = problem?.checks ?? [];
  const observed = crash?.observed ?? steady(`${failed?.name}: ${failed?.observed}`).split("\n")[0]!.slice(0, 200);
  const breach = {
    invariant: crash?.name ?? "the node comes back",
    symptom: observed,
    facts: {},
    observed,
    detail: problem?.message,
    pod: "",
    at: 0,
  };
  return [{ steps, breach: { ...breach, isTimed: !crash, isOverdue: false }, artifacts }];
}

/** Plays a scenario for the sake of one finding. It answers nothing if the time is up, or if the play went wrong. */
export type Replay = (steps: Step[], goal: string) => Promise<{ sighting?: Sighting } | undefined>;

function sizeOf(steps: Step[]): number {
  return steps.length * 10_000 + JSON.stringify(steps).length;
}

/** The steps that were taken before the breach. */
function upToBreach({ steps, breach, history }: Sighting): Step[] {
  const later = (history?.acts ?? []).flatMap(({ at, index }) => (at > breach.at ? (index ?? []) : []));
  return steps.filter(({ track }, index) => !later.some((next) => next <= index && steps[next]?.track === track));
}

/** All sightings of one kind of breach, and the smallest scenario that is known to show it. */
export class Finding {
  readonly key: string;
  best: Sighting;
  /** Of the scenarios that were generated. */
  sightings = 1;
  /** Whether every cut has been tried. */
  isShrunk = false;
  isShrinking = false;
  /** Whether it has had all the replays that it will get. */
  isInvestigated = false;
  private wasReplayed = false;
  /** Whether each replay showed the breach, by scenario. */
  private readonly replays: Map<string, boolean[]> = new Map();
  private latest: Sighting;

  constructor(first: Sighting) {
    this.key = keyOf(first.breach);
    this.best = this.latest = first;
  }

  get isConfirmed(): boolean {
    return this.sightings > 1 || this.wasReplayed;
  }

  get frequency(): { replays: number; reproduced: number } {
    const results = this.replays.get(canonicalJson(this.best.steps)) ?? [];
    return { replays: results.length, reproduced: results.filter(Boolean).length };
  }

  add(sighting: Sighting): void {
    this.sightings++;
    this.latest = sighting;
  }

  /** Confirms it, shrinks it while `mayShrink` allows, and then counts how often the result shows it. */
  async investigate(replay: Replay, mayShrink: () => boolean): Promise<void> {
    const shows = async (steps: Step[]): Promise<Sighting | undefined> => {
      const answer = await replay(steps, this.key);
      const id = canonicalJson(steps);
      if (answer) this.replays.set(id, [...(this.replays.get(id) ?? []), Boolean(answer.sighting)]);
      this.wasReplayed ||= Boolean(answer?.sighting);
      return answer?.sighting;
    };
    const first = this.best;
    await this.confirm(first, shows);
    if (!this.wasReplayed && this.latest !== first) await this.confirm(this.latest, shows);
    if (this.wasReplayed) await this.shrink(shows, mayShrink);
    const missing = Math.max(0, REPLAYS - this.frequency.replays);
    await Promise.all(Array.from({ length: missing }, () => shows(this.best.steps)));
    this.isInvestigated = true;
  }

  /** Most breaches are about one pod, so that pod alone is tried first. */
  private async confirm(sighting: Sighting, shows: (steps: Step[]) => Promise<Sighting | undefined>): Promise<void> {
    const steps = upToBreach(sighting);
    const pod = sighting.history?.acts.find((act) => act.pod === sighting.breach.pod)?.step.pod;
    const alone = pod ? [false, true].map((withFaults) => tidy(project(steps, pod, withFaults))) : [];
    // The tracks share only their faults, so the pod's own may do.
    const track = steps.find((step) => step.pod === pod)?.track;
    const own = steps.filter((step) => !pod || step.track === track || step.do === "configure the node");
    for (const round of [alone, [own], ...(own.length < steps.length ? [[steps]] : [])]) {
      const distinct = [...new Map(round.map((it) => [canonicalJson(it), it])).values()];
      const seen = (await Promise.all(distinct.map(shows))).flatMap((it) => it ?? []);
      this.best = seen.sort((a, b) => sizeOf(a.steps) - sizeOf(b.steps))[0] ?? this.best;
      if (seen.length > 0) return;
    }
  }

  private async shrink(
    shows: (steps: Step[]) => Promise<Sighting | undefined>,
    mayShrink: () => boolean,
  ): Promise<void> {
    let draft: Draft = this.best.steps;
    const cuts = cutsOf(this.best.steps);
    const tryCuts = async (): Promise<void> => {
      while (cuts.length > 0 && mayShrink()) {
        const [cut, base] = [cuts.shift()!, draft];
        const steps = tidy(cut(base));
        const hasFailed = this.replays.get(canonicalJson(steps))?.includes(false);
        if (steps.length === 0 || hasFailed || sizeOf(steps) >= sizeOf(this.best.steps)) continue;
        const sighting = await shows(steps);
        // Another cut has been made meanwhile, and the two may not go together.
        if (sighting && draft !== base) cuts.unshift(cut);
        else if (sighting) [draft, this.best] = [cut(base), sighting];
      }
    };
    this.isShrinking = true;
    await Promise.all(Array.from({ length: CUTS_AT_ONCE }, tryCuts));
    this.isShrinking = false;
    this.isShrunk = mayShrink();
  }
}
