import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { expect } from "chai";
import fc from "fast-check";
import { ANSWER_FUNCTION, readAnswer, requestLine } from "../../../lib/providers/kind/node/kept-shell.js";
import { temporaryFolder } from "../../support/temporary.js";

describe("the talk with a kept shell", () => {
  const folder = temporaryFolder();

  function answersTo(...commands: string[][]) {
    const input = ANSWER_FUNCTION + commands.map((command) => requestLine(folder, command)).join("");
    return spawnSync("sh", { input, encoding: "utf8" }).stdout.split("\n").slice(0, -1).map(readAnswer);
  }

  it("passes any argument as it is", () => {
    const unit = fc.constantFrom(..."'\"\\$`\n\r *;&é😀a-", "$(id)");
    const staysTheSame = (text: string) => {
      expect(answersTo(["printf", "%s", text])).to.eql([{ exitCode: 0, stdout: text, stderr: "" }]);
    };
    fc.assert(fc.property(fc.string({ unit }), staysTheSame), { seed: 1, numRuns: 40 });
  });

  it("goes on after a command that fails, is missing or reads its input, and leaves no file", () => {
    const [failed, missing, reader, last] = answersTo(
      ["sh", "-c", "echo out; echo err >&2; exit 3"],
      ["no-such-program"],
      ["cat"],
      ["echo", "last"],
    );
    expect(failed).to.eql({ exitCode: 3, stdout: "out\n", stderr: "err\n" });
    expect(missing.exitCode).to.equal(127);
    expect(reader).to.eql({ exitCode: 0, stdout: "", stderr: "" });
    expect(last.stdout).to.equal("last\n");
    expect(readdirSync(folder)).to.eql([]);
  });

  it("refuses an argument that no program could be given", () => {
    expect(() => requestLine(folder, ["echo", "a\0b"])).to.throw("NUL");
  });
});
