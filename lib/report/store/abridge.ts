// A year of nights has hundreds of megabytes of waits and plots. A merge keeps the recent ones, and what explains a failure.
import { InputError } from "../../base/errors.js";
import type { CaseResult, Problem, Run } from "../../model/results.js";
import { startOf } from "../../model/whole-runs.js";

export interface MergeLimits {
  /** The newest runs stay whole while they have no more results than this. */
  wholeResults: number;
  results: number;
  /** Node.js cannot read a file of more than 512 MiB back as one string. */
  bytes: number;
}

export const MERGE_LIMITS: MergeLimits = { wholeResults: 20_000, results: 500_000, bytes: 400e6 };

/** The last night stays whole with all its shards, however large it is. */
const LAST_NIGHT_MS = 12 * 3600_000;

/** A run of its own, which may be changed, and the folder that it came from. */
export interface Source {
  run: Run;
  folder: string;
}

/** The latest result of one case with one outcome. */
interface Example {
  source: Source;
  index: number;
}

function sizeOf(run: Run): number {
  return Buffer.byteLength(JSON.stringify(run, undefined, 1));
}

function exampleKey({ target, id, outcome }: CaseResult): string | undefined {
  return outcome === "passed" || outcome === "skipped" ? undefined : `${target}\n${id}\n${outcome}`;
}

/** Takes runs in any order, and abridges the old ones as it goes, so that they are never all in memory at once. */
export class Abridger {
  readonly sources: Source[] = [];
  /** Newest first. */
  private readonly whole: Source[] = [];
  private readonly examples = new Map<string, Example>();
  private readonly sizes = new Map<Source, number>();
  /** One copy of each text and list of labels, for all nights. */
  private readonly shared = new Map<string, unknown>();
  private abridgedUntil = -Infinity;
  private results = 0;

  constructor(private readonly limits = MERGE_LIMITS) {}

  add(source: Source): void {
    this.results += source.run.cases.length;
    if (this.results > this.limits.results) this.refuse(`${this.limits.results.toLocaleString("en")} results`, source);
    this.sources.push(source);
    this.noteExamples(source);
    this.whole.push(source);
    this.whole.sort((a, b) => startOf(b.run) - startOf(a.run));
    while (this.isOldestDue()) this.abridge(this.whole.pop()!);
    if (!this.sizes.has(source)) this.sizes.set(source, sizeOf(source.run));
    const bytes = [...this.sizes.values()].reduce((sum, size) => sum + size);
    if (bytes > this.limits.bytes) this.refuse(`${this.limits.bytes / 1e6} MB of results`, source);
  }

  private refuse(limit: string, { folder }: Source): never {
    throw new InputError(
      `with ${folder}, the report would hold more than ${limit}, which is the limit`,
      "Merge fewer nights, or each kubelet's nights into a report of their own.",
    );
  }

  private isOldestDue(): boolean {
    const [newest, oldest] = [this.whole[0], this.whole.at(-1)];
    if (!newest || !oldest) return false;
    if (startOf(oldest.run) <= this.abridgedUntil) return true;
    const results = this.whole.reduce((sum, { run }) => sum + run.cases.length, 0);
    return results > this.limits.wholeResults && startOf(newest.run) - startOf(oldest.run) > LAST_NIGHT_MS;
  }

  private noteExamples(source: Source): void {
    for (const [index, result] of source.run.cases.entries()) {
      const key = exampleKey(result);
      if (key === undefined) continue;
      const earlier = this.examples.get(key);
      if (earlier && startOf(earlier.source.run) > startOf(source.run)) continue;
      this.examples.set(key, { source, index });
      if (earlier && earlier.source !== source && !this.whole.includes(earlier.source)) this.retire(earlier);
    }
  }

  private retire({ source, index }: Example): void {
    const { cases } = source.run;
    const before = JSON.stringify(cases[index]).length;
    cases[index] = this.brief(cases[index]!);
    this.sizes.set(source, this.sizes.get(source)! - before + JSON.stringify(cases[index]).length);
  }

  private abridge(source: Source): void {
    const { run, folder } = source;
    const isExample = (result: CaseResult): boolean => this.examples.get(exampleKey(result) ?? "")?.source === source;
    run.cases = run.cases.map((result) => (isExample(result) ? result : this.brief(result)));
    run.abridgedFrom ??= folder;
    this.abridgedUntil = Math.max(this.abridgedUntil, startOf(run));
    this.sizes.set(source, sizeOf(run));
  }

  private share<T>(value: T, key: string): T {
    if (!this.shared.has(key)) this.shared.set(key, value);
    return this.shared.get(key) as T;
  }

  /** All that a verdict, a history or a qualification goes by. */
  private brief(result: CaseResult): CaseResult {
    const { kind, id, target, suite, title, labels, outcome, seconds } = result;
    const { problem, skippedFor, earlierAttempts, knownBug, metBy, finding } = result;
    const text = (value: string): string => this.share(value, ` ${value}`);
    const cause = (whole: Problem): Problem => ({ ...whole, message: text(whole.message), stack: undefined });
    const brief: CaseResult = {
      kind,
      id: text(id),
      target: text(target),
      suite: text(suite),
      title: text(title),
      labels: labels && this.share(labels, JSON.stringify(labels)),
      outcome,
      seconds,
    };
    if (outcome === "passed") return brief;
    const attempts = earlierAttempts?.map((attempt) => ({ ...attempt, problem: cause(attempt.problem) }));
    return {
      ...brief,
      problem: problem && cause(problem),
      skippedFor,
      earlierAttempts: attempts,
      knownBug,
      metBy,
      finding,
    };
  }
}
