import { expect } from "chai";
import { periodsOf } from "../../../lib/kubelet/clocks.js";
import { pace } from "../../../lib/base/pace.js";
import { flagsInHelp } from "../../../lib/kubelet/help.js";
import { layerSettings } from "../../../lib/kubelet/settings.js";
import { baseSettings } from "../../../lib/config/user-settings.js";

const BOTH = new Set(["--housekeeping-interval", "--global-housekeeping-interval"]);

function periodsAt(timeoutScale: number, flags: string[] = [], listed = BOTH) {
  pace.settings = { timeoutScale };
  const settings = layerSettings(baseSettings({}, false, listed), { flags });
  return periodsOf(settings.kubelet, settings.flags);
}

describe("the fast clocks", () => {
  afterEach(() => void (pace.settings = { timeoutScale: 1 }));

  it("are the same below a timeout scale of 4", () => {
    expect(periodsAt(1)).to.include({ housekeeping: 2, volumeStats: 2, cpuReconcile: 1 });
    expect(periodsAt(0.1)).to.deep.equal(periodsAt(1));
    expect(periodsAt(3.9)).to.deep.equal(periodsAt(1));
  });

  it("sample less often on a slower host, and specs are told so", () => {
    expect(periodsAt(10)).to.include({ housekeeping: 6, volumeStats: 6, cpuReconcile: 3 });
  });

  it("use only the flags that the kubelet's help lists, and specs are told the period that results", () => {
    const help = [
      "Flags:",
      "  -v, --v Level                               number for the log level verbosity",
      "      --global-housekeeping-interval duration   Unlike --housekeeping-interval, this is for all containers",
      "                --housekeeping-interval is gone",
    ];
    const listed = flagsInHelp(help.join("\n"));

    expect([...listed]).to.eql(["--v", "--global-housekeeping-interval"]);
    expect(baseSettings({}, false, listed).flags).to.eql(["--global-housekeeping-interval=5s"]);
    expect(periodsAt(1, [], listed).housekeeping).to.equal(20);
  });

  it("give way to a spec's own housekeeping interval", () => {
    expect(periodsAt(1, ["--housekeeping-interval=7s"]).housekeeping).to.equal(14);
  });
});
