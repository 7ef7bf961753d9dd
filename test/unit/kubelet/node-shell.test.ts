import { randomBytes } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { tryExec } from "../../../lib/base/exec.js";
import { NodeShell } from "../../../lib/kubelet/node-shell.js";
import { temporaryFolder } from "../../support/temporary.js";

class LocalShell extends NodeShell {
  readonly name = "this host";
  exec = ([program, ...args]: string[]) => tryExec(program, args);
}

describe("files that are written on a node", () => {
  it("arrive whole, also side by side and beyond what one command holds", async () => {
    const folder = join(temporaryFolder(), "new");
    const contents = [0, 1, 900_000, 3_000_001].map((size) => randomBytes(size));

    await Promise.all(contents.map((content, index) => new LocalShell().writeFile(join(folder, `${index}`), content)));

    expect(readdirSync(folder)).to.eql(["0", "1", "2", "3"]);
    for (const [index, content] of contents.entries())
      expect(readFileSync(join(folder, `${index}`)).equals(content), `file ${index}`).to.equal(true);
  });

  it("leave no draft if they cannot take their place", async () => {
    const folder = temporaryFolder();
    mkdirSync(join(folder, "taken"));

    expect(await new LocalShell().writeFile(join(folder, "taken"), "text").catch(String)).to.include("exited with 1");
    expect(readdirSync(folder, { recursive: true })).to.eql(["taken"]);
  });
});
