import { expect } from "chai";
import { selectTitles } from "../../../lib/runner/plan/select-titles.js";

describe("selecting titles", () => {
  const TITLES = ["Eviction ranks pods", "Eviction spares a critical pod", "Metrics count pods"];

  it("takes what any --grep matches and no --skip does", async () => {
    const { signal } = new AbortController();
    const selected = await selectTitles(TITLES, { grep: [/^Eviction/, /count/], skip: /critical/ }, signal);
    expect([...selected]).to.eql([TITLES[0], TITLES[2]]);
  });

  it("can be interrupted while a pattern backtracks", async () => {
    const selecting = selectTitles([TITLES.join(" ")], { skip: /^(.*)*(.*)*!$/ }, AbortSignal.timeout(300));
    expect(await selecting.catch((error: Error) => error.name)).to.equal("TimeoutError");
  });
});
