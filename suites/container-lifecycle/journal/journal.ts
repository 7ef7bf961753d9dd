import { expect, present } from "nodeproof";

/** The beginning of a step, such as "main exits", alone for its first time or with the number of the time. */
export type Step = string | [step: string, time: number];

interface Entry {
  at: number;
  step: string;
}

const LINE = /^(\d+\.\d{6}) (.+)$/;

function begins({ step }: Entry, words: string): boolean {
  return `${step} `.startsWith(`${words} `);
}

/** What the containers of a pod wrote down up to some moment, timed by the node's clock. */
export class Journal {
  private readonly entries: Entry[];

  private constructor(entries: Entry[]) {
    this.entries = entries;
  }

  /** Reads the lines of one or more logs, which overlap. */
  static of(lines: string[]): Journal {
    const matches = [...new Set(lines)].map((line) => LINE.exec(line)).filter((match) => match !== null);
    return new Journal(matches.map(([, at, step = ""]) => ({ at: Number(at), step })).sort((a, b) => a.at - b.at));
  }

  /** The steps that match, oldest first. Beats are left out. */
  steps(pattern = /./): string[] {
    return this.entries.map(({ step }) => step).filter((step) => pattern.test(step) && !step.endsWith(" beats"));
  }

  /** The steps of one container, without its name. */
  stepsOf(name: string): string[] {
    return this.steps(new RegExp(`^${name} `)).map((step) => step.slice(name.length + 1));
  }

  /** The names of the containers in the order of their starts. */
  starts(): string[] {
    return this.steps(/^\S+ starts$/).map((step) => step.replace(" starts", ""));
  }

  /** The results of a container's probe, such as "++-". */
  results(name: string, type: string): string {
    return this.steps(new RegExp(`^${name} ${type} probe `))
      .map((step) => (step.endsWith("passes") ? "+" : "-"))
      .join("");
  }

  times(words: string): number[] {
    return this.entries.filter((entry) => begins(entry, words)).map(({ at }) => at);
  }

  count(words: string): number {
    return this.times(words).length;
  }

  /** The time of a step in seconds since 1970, which is asserted to be there. */
  at(step: Step): number {
    const [words, time] = typeof step === "string" ? [step, 1] : step;
    return present(this.times(words)[time - 1], `time ${time} of "${words}" in: ${this.steps().join(", ")}`);
  }

  before(step: Step): Journal {
    const limit = this.at(step);
    return new Journal(this.entries.filter(({ at }) => at < limit));
  }

  after(step: Step): Journal {
    const limit = this.at(step);
    return new Journal(this.entries.filter(({ at }) => at > limit));
  }

  seconds(from: Step, to: Step): number {
    return this.at(to) - this.at(from);
  }

  /** How long after a step a container gave its last sign of life. */
  secondsLived(name: string, from: Step): number {
    return this.seconds(from, [name, this.count(name)]);
  }

  expectOrder(...steps: Step[]): void {
    const sorted = steps.map((step) => ({ step, at: this.at(step) })).sort((a, b) => a.at - b.at);
    expect(
      sorted.map(({ step }) => String(step)),
      "the order of the steps",
    ).to.deep.equal(steps.map(String));
  }
}
