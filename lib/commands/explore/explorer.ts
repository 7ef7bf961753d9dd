import { keyOf, type Breach } from "../../invariants/judge.js";
import { nodePlanOf, type Moment, type Step } from "../../model/scenario.js";
import type { JobResult } from "../../runner/lane-child/protocol.js";
import { Finding, sightingsIn, type Replay } from "./finding.js";
import { pairsIn } from "./generate/features.js";
import type { Lanes } from "./lanes.js";

/** Shrinking may outlast the search by half of its time, within these bounds. Counting the replays takes as long again at most. */
const OVERTIME_MS = { least: 180_000, most: 900_000 };
/** So many scenarios in a row that gave no result end the search. */
const MOST_ERRORS = 12;

/** What a search has done so far. */
export interface Tally {
  /** The rounds that were played, in each of which several scenarios share a node. */
  plays: number;
  scenarios: number;
  steps: number;
  /** The pairs of features with which a pod has run. */
  pairs: Set<string>;
  /** How often each moment was aimed at, and how often it came. */
  moments: Map<Moment, { aimed: number; reached: number }>;
  /** In how many rounds each invariant had something to judge. */
  judged: Map<string, number>;
  /** The results of the scenarios that could not be played. */
  errors: JobResult[];
}

export interface Search {
  minutes: number;
  generate: (index: number) => Step[];
  /** Whether a finding is worth the time of replays. */
  isNews: (breach: Breach) => boolean;
  /** Is told of a finding when it is first seen, and when all is known of it. */
  onFinding: (finding: Finding) => Promise<void>;
}

/** Plays generated scenarios for a time, and looks into what they show meanwhile. */
export class Explorer {
  readonly findings: Map<string, Finding> = new Map();
  readonly tally: Tally = {
    plays: 0,
    scenarios: 0,
    steps: 0,
    pairs: new Set(),
    moments: new Map(),
    judged: new Map(),
    errors: [],
  };
  private readonly lanes: Lanes;
  private readonly search: Search;
  private readonly investigations: Promise<void>[] = [];
  private readonly ends: { search: number; shrinking: number; replays: number };
  private generated = 0;
  private errorsInARow = 0;

  constructor(lanes: Lanes, search: Search) {
    this.lanes = lanes;
    this.search = search;
    const ms = search.minutes * 60_000;
    const overtime = Math.min(Math.max(ms / 2, OVERTIME_MS.least), OVERTIME_MS.most);
    const end = Date.now() + ms;
    this.ends = { search: end, shrinking: end + overtime, replays: end + 2 * overtime };
  }

  async run(): Promise<void> {
    const serve = async (): Promise<void> => {
      while (await this.playNext());
    };
    await Promise.all(Array.from({ length: this.lanes.count }, serve));
    await Promise.all(this.investigations);
  }

  private async playNext(): Promise<boolean> {
    const steps = this.search.generate(this.generated++);
    const result = await this.lanes.play(steps, () => {
      if (Date.now() > this.ends.search || this.errorsInARow >= MOST_ERRORS) return undefined;
      return { ignored: [...this.findings.values()].filter((it) => it.isConfirmed).map(({ key }) => key) };
    });
    if (!result) return false;
    this.count(steps, result);
    const distinct = new Map(sightingsIn(steps, result).map((sighting) => [keyOf(sighting.breach), sighting]));
    for (const [key, sighting] of distinct) {
      const known = this.findings.get(key);
      if (known) known.add(sighting);
      else this.investigations.push(this.investigate(new Finding(sighting)));
    }
    return true;
  }

  private count(steps: Step[], result: JobResult): void {
    const { tally } = this;
    this.errorsInARow = result.trial ? 0 : this.errorsInARow + 1;
    if (!result.trial && result.outcome !== "failed") return void tally.errors.push(result);
    tally.plays++;
    tally.scenarios += new Set(steps.flatMap(({ track }) => track ?? [])).size;
    for (const pod of result.trial?.ran ?? [])
      for (const pair of pairsIn({ pod, node: nodePlanOf(steps) })) tally.pairs.add(pair);
    tally.steps += steps.length;
    for (const id of result.trial?.judged ?? []) tally.judged.set(id, (tally.judged.get(id) ?? 0) + 1);
    for (const { moment, isReached } of result.trial?.aims ?? []) {
      const { aimed = 0, reached = 0 } = tally.moments.get(moment) ?? {};
      tally.moments.set(moment, { aimed: aimed + 1, reached: reached + Number(isReached) });
    }
  }

  private async investigate(finding: Finding): Promise<void> {
    const { search, ends } = this;
    this.findings.set(finding.key, finding);
    await search.onFinding(finding);
    if (!search.isNews(finding.best.breach)) return;
    let turns = 0;
    const replay: Replay = async (steps, goal) => {
      // A cut that has waited for a lane beyond its time is not tried.
      const end = finding.isShrinking ? ends.shrinking : ends.replays;
      const ignored = [...this.findings.keys()].filter((key) => key !== goal);
      const result = await this.lanes.play(steps, () => (Date.now() > end ? undefined : { goal, ignored }), turns++);
      if (!result || (!result.trial && result.outcome !== "failed")) return undefined;
      return { sighting: sightingsIn(steps, result).find(({ breach }) => keyOf(breach) === goal) };
    };
    await finding.investigate(replay, () => Date.now() < ends.shrinking);
    await search.onFinding(finding);
  }
}
