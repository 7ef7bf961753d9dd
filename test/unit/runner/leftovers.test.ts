import { spawn } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "chai";
import { Leftovers } from "../../../lib/runner/lane-child/leftovers.js";

async function leftBy(work: () => unknown, timerSeconds = 0.2) {
  const leftovers = new Leftovers();
  leftovers.track(work);
  const left = await leftovers.finish({ workSeconds: 0.1, timerSeconds }, new AbortController().signal);
  leftovers.close();
  return left;
}

describe("what a spec leaves running", () => {
  it("is waited for, timer after timer", async () => {
    let hasEnded = false;
    const chain = async () => (await sleep(200), await sleep(200), (hasEnded = true));

    expect([await leftBy(chain, 60), hasEnded]).to.eql([undefined, true]);
  });

  it("is nothing if its timers are cleared or unreferenced, or if it is a program, which is killed", async () => {
    expect(await leftBy(() => clearTimeout(setTimeout(expect.fail, 60_000)))).to.equal(undefined);
    expect(await leftBy(() => sleep(60_000, undefined, { ref: false }))).to.equal(undefined);
    expect(await leftBy(() => spawn("sleep", ["60"]))).to.equal(undefined);
  });

  it("is a timer if one is too distant, or repeats", async () => {
    const timers: NodeJS.Timeout[] = [];
    const left = [
      await leftBy(() => timers.push(setTimeout(expect.fail, 60_000))),
      await leftBy(() => timers.push(setInterval(() => undefined, 10)), 3600),
    ];
    timers.forEach((timer) => clearTimeout(timer));

    expect(left).to.eql(["timer", "timer"]);
  });
});
