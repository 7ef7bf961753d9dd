import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { poll } from "../../../lib/base/poll.js";
import { identify, isAlive } from "../../../lib/base/process.js";
import { runCli, startCli } from "../../support/cli.js";
import { temporaryFolder } from "../../support/temporary.js";

describe("the process that loads spec files", () => {
  function fileWith(text: string): string {
    const file = join(temporaryFolder(), "own.spec.mjs");
    writeFileSync(file, text);
    return file;
  }

  for (const [signal, exitCode] of [
    ["SIGKILL", null],
    ["SIGHUP", 129],
  ] as const) {
    it(`ends with a parent that gets ${signal}, even while it spins`, async () => {
      const pidFile = join(temporaryFolder(), "pid");
      const spinning = `(await import("node:fs")).writeFileSync(${JSON.stringify(pidFile)}, String(process.pid)); for (;;);`;
      const parent = startCli(["list", "--spec", fileWith(spinning)]);
      const pid = await parent.until("it spins", () => existsSync(pidFile) && readFileSync(pidFile, "utf8"));
      const lane = identify(Number(pid));
      parent.kill(signal);

      expect((await parent.ended).exitCode).to.equal(exitCode);
      await poll(() => expect(isAlive(lane), "the lane is alive").to.equal(false), { patience: 20 });
    });
  }

  it("warns of a file that declares no spec", async () => {
    const files = [fileWith('describe("A", () => it("b", () => {}));'), fileWith('describe("Empty", () => {});')];
    const { exitCode, output } = await runCli(["list", "--spec", ...files]);
    expect(exitCode, output).to.equal(0);
    expect(output.match(/own\.spec\.mjs declares no spec/g)).to.have.lengthOf(1);
  });
});
