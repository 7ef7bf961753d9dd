import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { expect } from "chai";
import fc from "fast-check";
import { parseBeat, pulseScript } from "../../../lib/providers/pulse.js";
import { TimeLeft } from "../../../lib/report/console/time-left.js";
import { intervalOf, worstLoad } from "../../../lib/runner/pressure/load.js";

describe("a node's pulse", () => {
  for (const [shell, pause] of [
    ["bash", "read -r -t"],
    ["sh", "sleep"],
  ])
    it(`beats in ${shell}`, async function () {
      if (process.platform !== "linux") this.skip();
      const child = spawn(shell, ["-c", pulseScript(pause)]);
      for await (const line of createInterface({ input: child.stdout })) {
        child.kill();
        expect(parseBeat(line)?.cpus, line).to.be.at.least(1);
        return;
      }
      expect.fail("it printed nothing");
    });

  it("is read as it was written, and other text is no beat", () => {
    const fields = fc.tuple(fc.nat(), fc.integer({ min: 1, max: 512 }), fc.nat(9999), fc.option(fc.nat()));
    const roundTrip = fc.property(fields, ([centis, cpus, queue, micros]) => {
      const beat = parseBeat(`${(centis / 100).toFixed(2)} ${cpus} ${queue} ${micros ?? ""}`);
      const waited = micros === null ? undefined : micros / 1e6;
      expect(beat).to.eql({ uptime: centis / 100, cpus, runQueue: queue / 2 / cpus, waited });
    });
    fc.assert(roundTrip, { seed: 23 });
    fc.assert(
      fc.property(fc.string(), (text) => parseBeat(`x${text}`) === undefined),
      { seed: 23 },
    );
  });
});

describe("the load of a node", () => {
  const beats = (lateness: number[], runQueue = 4) =>
    lateness.map((late, at) =>
      intervalOf({ uptime: 0, cpus: 2, runQueue }, { uptime: 1 + late, cpus: 2, runQueue }, at),
    );
  const calm = Array(60).fill(0.02);

  it("is calm while it is merely busy", () => expect(worstLoad([beats(calm, 10)])).to.include({ isStarved: false }));

  it("is starved after one stall in a long calm, of the node or of its control plane", () => {
    const load = worstLoad([beats(calm), beats([...calm, 8, ...calm])]);
    expect(load).to.include({ isStarved: true, longestStallSeconds: 8 });
  });

  it("is starved when even an idle process is late for some seconds", () =>
    expect(worstLoad([beats([...calm, ...Array(5).fill(0.5), ...calm])])).to.include({ isStarved: true }));

  it("is starved by a long run queue only if that delays it", () => {
    expect(worstLoad([beats(calm, 40)])).to.include({ isStarved: false });
    expect(worstLoad([beats(Array(9).fill(0.15), 40)])).to.include({ isStarved: true });
  });

  it("is unknown without a beat", () => expect(worstLoad([[]])?.isStarved).to.not.equal(true));
});

describe("the time that is left", () => {
  it("follows the rate so far, and is never less than the longest spec needs", () => {
    const left = new TimeLeft([
      ["a", 12],
      ["b", 12],
      ["c", 12],
      ["skipped", 500],
    ]);
    left.finish("skipped");
    left.start("a", 100);
    expect(left.seconds(101)).to.equal(undefined);
    left.finish("a");
    expect(left.seconds(130)).to.equal(60);
    expect(left.seconds(102)).to.equal(12);
  });
});
