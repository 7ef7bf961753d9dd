import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { runCli } from "../support/cli.js";
import { runPassing } from "../support/passing-run.js";
import { readReport } from "../support/report.js";
import { temporaryFolder } from "../support/temporary.js";

const LOST = "ScratchDriver repeats each call whose answer is lost";

describe("a user's own driver on a real kubelet", () => {
  it("passes the example's specs", async () => {
    const { passed } = await runPassing("--spec", "examples/drivers/own-driver.spec.ts");

    expect(passed).to.have.lengthOf(8);
  });

  it("is blamed if it fails a call whose work it has already done", async () => {
    const [copy, folder] = [temporaryFolder(), temporaryFolder()];
    cpSync("examples/drivers", copy, { recursive: true });
    const program = join(copy, "scratch-driver.mjs");
    writeFileSync(program, readFileSync(program, "utf8").replace("if (existsSync(target)) ", ""));
    writeFileSync(join(copy, "package.json"), '{ "type": "module" }');
    mkdirSync(join(copy, "node_modules"));
    symlinkSync(process.cwd(), join(copy, "node_modules/nodeproof"));
    const args = ["--spec", join(copy, "own-driver.spec.ts"), "--grep", LOST, "--report-dir", folder];
    const { exitCode, output } = await runCli(["run", ...args]);

    expect(exitCode, output).to.equal(1);
    expect(readReport(folder).caseOf(LOST).problem?.checks?.[0]?.name).to.equal("the driver's own errors");
  });
});
