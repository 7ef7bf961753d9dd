import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect } from "chai";
import { globSync } from "tinyglobby";
import { exec } from "../../lib/base/exec.js";
import { packageRoot } from "../../lib/base/paths.js";
import { runCli } from "../support/cli.js";

const read = (path: string) => readFileSync(join(packageRoot, path), "utf8");

describe("the docs", () => {
  it("list the specs as they are", () =>
    exec("npx", ["tsx", "scripts/suites-doc.ts", "--check"], { cwd: packageRoot }));

  it("link only to files that exist", () => {
    for (const page of globSync(["README.md", "docs/*.md"], { cwd: packageRoot })) {
      for (const [, target = ""] of read(page).matchAll(/\]\((?!https:)([^)#]+)/g)) {
        expect(existsSync(join(packageRoot, dirname(page), target)), `${target} in ${page}`).to.equal(true);
      }
    }
  });

  it("show only code of the examples, which the integration tests run", () => {
    const squeezed = (text: string) => text.replace(/\s+/g, " ").trim();
    const examples = globSync("examples/specs/*", { cwd: packageRoot })
      .map((file) => squeezed(read(file)))
      .join();
    const blocks = [...read("docs/writing-specs.md").matchAll(/```(?:ts|yaml)\n(.*?)```/gs)];

    expect(blocks).to.not.be.empty;
    for (const [, block = ""] of blocks) expect(examples).to.include(squeezed(block));
  });

  it("name every option of run in the reference", async () => {
    const options = (await runCli(["run", "--help"])).stdout.match(/(?<=^ {2})--[\w-]+/gm)!;

    expect(options.filter((option) => !read("docs/reference.md").includes(`\`${option}`))).to.eql([]);
  });
});
