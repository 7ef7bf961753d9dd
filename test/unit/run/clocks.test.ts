import { expect } from "chai";
import { periodsOf } from "../../../lib/kubelet/clocks.js";
import { settingsFor } from "../../../lib/run/user-settings.js";

function periodsAt(timeoutScale: number, flags: string[] = []) {
  const settings = settingsFor({ flags }, {}, { realTime: false, timeoutScale });
  return periodsOf(settings.kubelet!, settings.flags!);
}

describe("the fast clocks", () => {
  it("are the same below a timeout scale of 4", () => {
    expect(periodsAt(1)).to.include({ housekeeping: 2, volumeStats: 2, cpuReconcile: 1 });
    expect(periodsAt(0.1)).to.deep.equal(periodsAt(1));
    expect(periodsAt(3.9)).to.deep.equal(periodsAt(1));
  });

  it("sample less often on a slower host, and specs are told so", () => {
    expect(periodsAt(10)).to.include({ housekeeping: 6, volumeStats: 6, cpuReconcile: 3 });
  });

  it("give way to a spec's own housekeeping interval", () => {
    expect(periodsAt(1, ["--housekeeping-interval=7s"]).housekeeping).to.equal(14);
  });
});
