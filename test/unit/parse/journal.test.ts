import { expect } from "chai";
import fc from "fast-check";
import { parseJournal, type JournalEntry } from "../../../lib/parse/journal.js";
import { journaled } from "../../../lib/sdk/journal/containers.js";
import { Journal } from "../../../lib/sdk/journal/journal.js";

const name = fc.stringMatching(/^[a-z][a-z0-9-]{0,8}$/);
const entry: fc.Arbitrary<JournalEntry> = fc.record(
  {
    at: fc.integer({ min: 1.6e15, max: 2e15 }).map((microseconds) => microseconds / 1e6),
    pod: name,
    container: name,
    instance: name,
    hasData: fc.boolean(),
    words: fc.string({ unit: "binary", minLength: 1 }).filter((words) => !words.includes("\n")),
  },
  { noNullPrototype: true },
);

function lineOf({ at, pod, container, instance, hasData, words }: JournalEntry) {
  return `${at.toFixed(6)} ${pod} ${container} ${instance} ${hasData ? "kept" : "lost"} ${words}`;
}

describe("a journal", () => {
  it("gives back each entry, whatever else the log holds", () => {
    const staysTheSame = (lines: (JournalEntry | string)[]) => {
      const parsed = parseJournal(lines.map((line) => (typeof line === "string" ? line : lineOf(line))));
      expect(parsed).to.deep.equal(lines.filter((line) => typeof line !== "string"));
    };
    fc.assert(fc.property(fc.array(fc.oneof(entry, fc.string({ unit: "binary" }))), staysTheSame), { seed: 1 });
  });

  it("is the same from logs that overlap, in any order", () => {
    const logs = fc.uniqueArray(entry, { selector: ({ at }) => at }).chain((entries) => {
      const twice = [...entries, ...entries].map(lineOf);
      return fc.tuple(fc.constant(entries), fc.shuffledSubarray(twice, { minLength: twice.length }));
    });
    const isInOrder = ([entries, lines]: [JournalEntry[], string[]]) => {
      const steps = entries.toSorted((a, b) => a.at - b.at).map(({ container, words }) => `${container} ${words}`);
      expect(Journal.of(lines).steps()).to.deep.equal(steps);
    };
    fc.assert(fc.property(logs, isInOrder), { seed: 1 });
  });

  it("finds a step by its first whole words, and by its time", () => {
    const steps = ["starts", "exits 1", "starts", "gets SIGTERM", "beats", "exits 137"];
    const journal = Journal.of(steps.map((words, index) => `${index + 1}.000000 - main 1 kept ${words}`));

    expect([journal.count("main exits"), journal.count("main exits 1"), journal.count("mai")]).to.deep.equal([2, 1, 0]);
    expect(journal.seconds("main exits", ["main starts", 2])).to.equal(1);
    expect(journal.before(["main exits", 2]).secondsLived("main", "main gets SIGTERM")).to.equal(1);
    expect(() => journal.expectOrder("main gets SIGTERM", "main exits")).to.throw("the order of the steps");
    expect(() => journal.at(["main starts", 3])).to.throw('time 3 of "main starts"');
  });

  it("has no container whose plan is mistyped", () => {
    expect(() => journaled("main", { runs: ["exit 1" as never] })).to.throw("an action such as { exit: 0 }");
    expect(() => journaled("main", { onTerm: { sleep: "2" as never } })).to.throw('"sleep" needs a finite number');
    expect(() => journaled("main", { probes: { liveness: { results: "pass" } } })).to.throw('signs such as "++-"');
  });
});
