import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { runCli } from "../../support/cli.js";
import { temporaryFolder } from "../../support/temporary.js";

describe("a glob of --spec", () => {
  it("finds the specs of an installed package only if it names node_modules", async () => {
    const cwd = temporaryFolder();
    mkdirSync(join(cwd, "node_modules/shared"), { recursive: true });
    writeFileSync(join(cwd, "own.spec.mjs"), 'describe("Own", () => it("a", () => {}));');
    writeFileSync(join(cwd, "node_modules/shared/x.spec.mjs"), 'describe("Shared", () => it("b", () => {}));');
    const listed = async (glob: string) => (await runCli(["list", "--spec", glob], { cwd })).output;

    expect(await listed("**/*.spec.mjs"))
      .to.include("Own a")
      .and.not.include("Shared b");
    expect(await listed("node_modules/shared/*.spec.mjs")).to.include("Shared b");
  });
});
