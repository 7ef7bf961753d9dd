import { join } from "node:path";
import { expect } from "chai";
import { packageRoot } from "../../lib/base/paths.js";
import { readRecords } from "../../lib/providers/kind/ownership.js";
import { ENGINE_ENV } from "../../scripts/guest/machine.js";
import { nodeproof } from "../../scripts/run-cli.js";
import { expectValidReports, readReport } from "../support/report.js";
import { temporaryFolder } from "../support/temporary.js";

/** One spec for each thing that the guest has and an ordinary host may lack. */
const SLICE = [
  "gives the app and init containers of a Burstable pod the weight",
  "on cgroup v2 kills every process of a container that exceeds its",
  "under Memory QoS a Burstable container is throttled",
  "pressure stalls of a container for cpu",
  "under LimitedSwap a container swaps no more than its share",
  "with huge pages a container can take them",
  "puts a container's memory and device on the NUMA node of its exclusive CPU",
];

describe("a run in the guest", () => {
  const guest = (...args: string[]) => nodeproof(args, { cli: join(packageRoot, "dist/scripts/guest.js") });

  it("passes on cgroup v2, skips nothing for want of a kernel's feature, and leaves no cluster", async () => {
    const folder = temporaryFolder();
    const { exitCode, stdout, stderr } = await guest(
      ...["--kubernetes", "1.34.3", "--grep", SLICE.join("|"), "--report-dir", folder],
    );
    expect(exitCode, `${stdout}\n${stderr}`).to.equal(0);
    const report = readReport(folder);
    await expectValidReports(report);

    expect(report.run.host?.cgroupVersion).to.equal(2);
    expect(report.specs.map(({ outcome }) => outcome)).to.eql(SLICE.map(() => "passed"));
    expect((await readRecords()).filter(({ engine }) => engine === ENGINE_ENV.DOCKER_HOST)).to.eql([]);
  });

  it("is refused without a release, before anything is built", async () => {
    const { exitCode, stderr } = await guest();

    expect(exitCode).to.equal(2);
    expect(stderr).to.include("Add --kubernetes");
  });
});
