import { readFileSync } from "node:fs";
import { expect } from "chai";
import { shortHash } from "../../lib/base/text.js";
import { Engine } from "../../lib/providers/kind/engine/engine.js";
import { findUserEngine } from "../../lib/providers/kind/engine/user-engine.js";
import { outcomesOf, Sandbox } from "../support/sandbox.js";
import { temporaryFolder } from "../support/temporary.js";

describe("the private engine, from an empty cache", () => {
  const home = temporaryFolder();
  const runFolder = `/run/nodeproof/${shortHash(home, 8)}`;
  let sandbox: Sandbox;

  before(async function () {
    // nodeproof starts none on a host that has an engine.
    if (await findUserEngine()) this.skip();
    sandbox = new Sandbox(new Engine({ DOCKER_HOST: `unix://${runFolder}/docker.sock` }), home);
    const setup = await sandbox.cli("setup");
    expect(setup.exitCode, setup.output).to.equal(0);
    expect(setup.stdout).to.include("installing a private Docker engine");
    expect((await sandbox.cli("setup")).stdout).to.equal("nothing is missing\n");
  });

  after(() => sandbox?.cli("clean"));

  // The engine stops only when it has no running container, and it would be among the processes.
  async function expectEngineStopped(): Promise<void> {
    expect(sandbox.records()).to.eql([]);
    await sandbox.expectNoProcess();
    expect(readFileSync("/proc/self/mountinfo", "utf8")).to.not.include(home);
  }

  it("serves two runs that start at once, builds their image once, and stops after the last", async () => {
    const runs = [1, 2].map(() => sandbox.run("waiting", ["--lanes", "2"]));
    const nodes = await Promise.all(runs.map((run) => run.reached("waiting")));
    expect(nodes[0]).to.not.equal(nodes[1]);
    const reports = [];
    for (const run of runs) {
      run.mark("go on");
      reports.push(await run.endsWith(0));
    }

    for (const report of reports) expect(Object.values(outcomesOf(report))).to.eql(["passed", "passed", "passed"]);
    const printed = reports.map(({ stdout }) => stdout).join("");
    expect(printed.match(/building the node's root filesystem/g)).to.have.lengthOf(1);
    expect(printed.match(/building the node image/g)).to.have.lengthOf(1);
    await expectEngineStopped();
  });

  it("is killed in the middle of a spec: the run ends with errors, and still removes its cluster", async () => {
    const run = sandbox.run("waiting", ["--lanes", "1"]);
    await run.reached("waiting");
    process.kill(Number(readFileSync(`${runFolder}/docker.pid`, "utf8")), "SIGKILL");
    run.mark("go on");
    const report = await run.endsWith(3);

    expect(outcomesOf(report)).to.eql({ "goes first": "passed", "waits for the test": "passed", "goes last": "error" });
    const { message } = report.caseOf("goes last").problem!;
    expect(message, message).to.include("docker.sock");
    expect(report.caseOf("cluster-delete").outcome).to.equal("passed");
    await expectEngineStopped();
  });
});
