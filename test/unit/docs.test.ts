import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect } from "chai";
import { globSync } from "tinyglobby";
import { exec } from "../../lib/base/exec.js";
import { packageRoot, packageVersion } from "../../lib/base/paths.js";
import { readNamedBugs } from "../../lib/runner/schedule/known-bugs-file.js";
import { runCli } from "../support/cli.js";
import { temporaryFolder } from "../support/temporary.js";

const read = (path: string) => readFileSync(join(packageRoot, path), "utf8");

/** As GitHub makes them from the headings. */
const anchorsOf = (page: string) =>
  [...read(page).matchAll(/^#+ (.*)/gm)].map(([, heading = ""]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

describe("the docs", () => {
  it("list the specs as they are", () =>
    exec("npx", ["tsx", "scripts/suites-doc.ts", "--check"], { cwd: packageRoot }));

  it("link only to files and headings that exist", () => {
    const broken = globSync(["*.md", "docs/*.md"], { cwd: packageRoot }).flatMap((page) =>
      [...read(page).matchAll(/\]\((?!https:)([^)#]*)(?:#([^)]+))?\)/g)].flatMap(([link, path, anchor]) => {
        const file = path ? join(dirname(page), path) : page;
        const exists = existsSync(join(packageRoot, file)) && (!anchor || anchorsOf(file).includes(anchor));
        return exists ? [] : `${link} in ${page}`;
      }),
    );

    expect(broken).to.eql([]);
  });

  it("give the mutants' score in the README as the table has it", () => {
    const [, caught, all, share] = /Specs catch (\d+) of the (\d+) fields that can act \((\d+)%\)/.exec(
      read("docs/mutants.md"),
    )!;

    expect(read("README.md")).to.include(`catch ${caught} of ${all} [mutants](docs/mutants.md) (${share}%)`);
  });

  it("have a changelog that begins with this version", () => {
    expect(/^## (.*)/m.exec(read("CHANGELOG.md"))?.[1]).to.equal(packageVersion());
  });

  it("show a file of known bugs that is read without a warning", async () => {
    const file = join(temporaryFolder(), "known-bugs.yaml");
    writeFileSync(file, /```yaml\n(.*?)```/s.exec(read("docs/reference.md"))![1]!);

    const { bugs, warnings } = await readNamedBugs([file], new Date(0));

    expect(bugs).to.not.be.empty;
    expect(warnings).to.eql([]);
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
