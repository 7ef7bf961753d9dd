import { writeFileSync } from "node:fs";
import { expect } from "chai";
import { InputError } from "../../../lib/base/errors.js";
import { readAcceptances } from "../../../lib/commands/qualify/accept.js";
import { storedSide } from "../../../lib/commands/qualify/side.js";
import { rejection, result, run, store, useScratch } from "../report/samples.js";

describe("the inputs of qualify", () => {
  const path = useScratch();
  const acceptancesIn = (text: string): ReturnType<typeof readAcceptances> => {
    writeFileSync(path("accept.yaml"), text);
    return readAcceptances(path("accept.yaml"));
  };

  it("reads acceptances, and a file of comments as none", async () => {
    expect(await acceptancesIn("- { change: spec A b, reason: why }")).to.eql([{ change: "spec A b", reason: "why" }]);
    expect(await acceptancesIn("# none yet")).to.eql([]);
  });

  for (const [text, cause] of [
    ["- { change: spec A }", "entry 1: reason is needed"],
    ["- { change: spec A, reason: ' ' }", "entry 1: reason is empty"],
    ["- { change: '*', reason: all }", "must begin with spec, metric, label, field"],
    ["- { change: spec A, reason: r, until: 1 }", "until"],
    ["change: spec A", "not a list"],
    ["- [", "cannot be read"],
  ] as const) {
    it(`refuses ${text}`, async () => {
      expect(await rejection(acceptancesIn(text)))
        .to.be.instanceOf(InputError)
        .with.property("message")
        .that.includes(cause);
    });
  }

  it("selects among a stored side's specs, and finds its missing shards", async () => {
    const folder = store(path("in"), [run([result("a"), result("b")], { shard: { index: 1, total: 2 } })]);
    const { label, runs, gaps } = await storedSide(folder, async () => new Set(["b"]));
    expect([label, runs[0]?.cases.map(({ id }) => id), gaps.length]).to.eql(["1.34.3", ["b"], 1]);
    expect(await rejection(storedSide(folder, async () => new Set()))).to.be.instanceOf(InputError);
  });

  it("refuses a report of verify", async () => {
    const folder = store(path("in"), [run([], { command: "verify" })]);
    expect((await rejection(storedSide(folder, async () => new Set()))).message).to.include("report of verify");
  });
});
