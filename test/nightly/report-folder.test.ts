import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { exec } from "../../lib/base/exec.js";
import { expectValidReports, readReport } from "../support/report.js";
import { outcomesOf, Sandbox, useEngine } from "../support/sandbox.js";
import { temporaryFolder } from "../support/temporary.js";

describe("a report folder that breaks during a run", () => {
  const host = useEngine();
  let folder: string;
  let sandbox: Sandbox;

  beforeEach(async () => {
    sandbox = Sandbox.on(host.engine);
    folder = temporaryFolder();
    await exec("mount", ["-t", "tmpfs", "-o", "size=2m", "reports", folder]);
  });

  afterEach(() => exec("umount", [folder]));

  const faults = {
    ENOSPC: () => expect(() => writeFileSync(join(folder, "filler"), Buffer.alloc(4 << 20))).to.throw("ENOSPC"),
    EROFS: () => exec("mount", ["-o", "remount,ro", folder]),
  };

  for (const [code, breakFolder] of Object.entries(faults)) {
    it(`${code}: prints every outcome, exits 3, and leaves the last whole reports`, async () => {
      const run = sandbox.run("waiting", ["--lanes", "1"], { folder });
      await run.reached("waiting");
      await run.until("a pass is on file", () => outcomesOf(readReport(folder))["goes first"] === "passed");
      await breakFolder();
      run.mark("go on");
      const { exitCode, stdout, stderr, output } = await run.ended;

      expect(exitCode, output).to.equal(3);
      expect(stdout.match(/^passed +Waiting /gm)).to.have.lengthOf(3);
      expect(stderr).to.match(
        new RegExp(`^nodeproof: the reports in \\S+ could not be written: ${code}.*\nFix: .*\n$`),
      );
      const report = readReport(folder);
      await expectValidReports(report);
      expect(outcomesOf(report)).to.include({ "goes first": "passed", "goes last": "error" });
      await sandbox.expectNothingLeft();
    });
  }
});
