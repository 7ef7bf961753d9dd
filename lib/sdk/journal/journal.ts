import { expect } from "chai";
import { parseJournal } from "../../parse/journal.js";
import { assertArguments } from "../declare/arguments.js";
import { present } from "../checks/present.js";

/** The first words of a step, such as "main exits": alone for its first time, or with the number of the time. */
export type JournalStep = string | readonly [step: string, time: number];

interface Entry {
  at: number;
  step: string;
}

export function partsOf(step: JournalStep): readonly [words: string, time: number] {
  const parts = typeof step === "string" ? ([step, 1] as const) : step;
  assertArguments("a step of a journal", "text", parts[0]);
  assertArguments("the time of a step", "a finite number", parts[1]);
  return parts;
}

function begins({ step }: Entry, words: string): boolean {
  return `${step} `.startsWith(`${words} `);
}

/**
 * What the containers of a pod wrote down up to some moment, timed by the node's clock. A step is a container's name and
 * then "starts", "gets SIGTERM", "exits CODE", "TYPE probe passes", "TYPE probe fails", or what an action says.
 */
export class Journal {
  private readonly entries: Entry[];

  private constructor(entries: Entry[]) {
    this.entries = entries;
  }

  /** Reads the lines of one or more logs, which may overlap. */
  static of(lines: Iterable<string>): Journal {
    const entries = parseJournal(new Set(lines)).map(({ at, container, words }) => ({
      at,
      step: `${container} ${words}`,
    }));
    return new Journal(entries.sort((a, b) => a.at - b.at));
  }

  /** The steps that match, oldest first. The beats of a container that ignores SIGTERM are left out. */
  steps(pattern = /./): string[] {
    return this.entries.map(({ step }) => step).filter((step) => pattern.test(step) && !/^\S+ beats$/.test(step));
  }

  /** The steps of one container, without its name. */
  stepsOf(container: string): string[] {
    return this.steps(new RegExp(`^${container} `)).map((step) => step.slice(container.length + 1));
  }

  /** The names of the containers in the order of their starts. */
  starts(): string[] {
    return this.steps(/^\S+ starts$/).map((step) => step.replace(" starts", ""));
  }

  /** The results of a container's probe, such as "++-". */
  results(container: string, type: string): string {
    return this.steps(new RegExp(`^${container} ${type} probe `))
      .map((step) => (step.endsWith("passes") ? "+" : "-"))
      .join("");
  }

  /** The times of the steps that begin with these words, in seconds since 1970. */
  times(words: string): number[] {
    return this.entries.filter((entry) => begins(entry, words)).map(({ at }) => at);
  }

  /** How many steps begin with these words. */
  count(words: string): number {
    return this.times(words).length;
  }

  /** The time of a step in seconds since 1970, which is asserted to be there. */
  at(step: JournalStep): number {
    const [words, time] = partsOf(step);
    return present(this.times(words)[time - 1], `time ${time} of "${words}" in: ${this.steps().join(", ")}`);
  }

  /** The part of the journal before a step. */
  before(step: JournalStep): Journal {
    const limit = this.at(step);
    return new Journal(this.entries.filter(({ at }) => at < limit));
  }

  /** The part of the journal after a step. */
  after(step: JournalStep): Journal {
    const limit = this.at(step);
    return new Journal(this.entries.filter(({ at }) => at > limit));
  }

  /** The seconds from one step to another. */
  seconds(from: JournalStep, to: JournalStep): number {
    return this.at(to) - this.at(from);
  }

  /** How long after a step a container gave its last sign of life. One that ignores SIGTERM gives five a second. */
  secondsLived(container: string, from: JournalStep): number {
    return this.seconds(from, [container, this.count(container)]);
  }

  /** Asserts that these steps happened, and in this order. */
  expectOrder(...steps: JournalStep[]): void {
    const sorted = steps.map((step) => ({ step, at: this.at(step) })).sort((a, b) => a.at - b.at);
    expect(
      sorted.map(({ step }) => String(step)),
      "the order of the steps",
    ).to.deep.equal(steps.map(String));
  }
}
