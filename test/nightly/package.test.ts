import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { exec, tryExec } from "../../lib/base/exec.js";
import { packageRoot } from "../../lib/base/paths.js";
import { readReport } from "../support/report.js";
import { Sandbox, useEngine } from "../support/sandbox.js";
import { grepFor, SABOTAGED } from "../support/slice.js";
import { temporaryFolder } from "../support/temporary.js";

const PLAIN_SPEC = `describe("Plain", () => {
  const node = useNode({ kubelet: { maxPods: 33 } });
  it("sees its settings", async () => expect(await node.configz()).to.include({ maxPods: 33 }));
});`;

describe("the installed package", () => {
  const host = useEngine();
  let sandbox: Sandbox;

  before(() => void (sandbox = Sandbox.on(host.engine)));
  after(() => sandbox.cli("clean"));

  async function projectWith(source: string, type: "module" | "commonjs"): Promise<string> {
    const cwd = join(temporaryFolder(), "my project");
    mkdirSync(cwd);
    writeFileSync(join(cwd, "package.json"), JSON.stringify({ name: "user", private: true, type }));
    await exec("npm", ["install", "--no-audit", "--no-fund", source], { cwd });
    return cwd;
  }

  async function passedIn(cwd: string, ...args: string[]): Promise<string[]> {
    const folder = temporaryFolder();
    const options = ["--image-source", "packages", "--reuse", "--lanes", "1", "--report-dir", folder];
    const ended = await tryExec("npx", ["--no", "nodeproof", "run", ...args, ...options], { cwd, env: sandbox.env });
    expect(ended.exitCode, ended.stdout + ended.stderr).to.equal(0);
    return readReport(folder).specs.flatMap(({ title, outcome }) => (outcome === "passed" ? title : []));
  }

  async function expectRunsSpecs(cwd: string, firstLine: string): Promise<void> {
    copyFileSync(join(packageRoot, "examples/specs/pod-limit.spec.ts"), join(cwd, "typed.spec.ts"));
    writeFileSync(join(cwd, "plain.spec.js"), `${firstLine}\n${PLAIN_SPEC}`);

    expect(await passedIn(cwd, ...grepFor([SABOTAGED.Metrics]))).to.eql([SABOTAGED.Metrics]);
    expect(await passedIn(cwd, "--spec", "*.spec.{ts,js}")).to.have.members([
      "Plain sees its settings",
      "PodLimit stops a pod at 64 processes",
    ]);
    const strict = [
      "--noEmit",
      "--strict",
      "--skipLibCheck",
      "--module",
      "nodenext",
      "--types",
      "mocha",
      "typed.spec.ts",
    ];
    await exec(join(packageRoot, "node_modules/.bin/tsc"), strict, { cwd });
  }

  it("from `npm pack` runs its own specs and those of a CommonJS project", async () => {
    const folder = temporaryFolder();
    const tarball = (
      await exec("npm", ["pack", "--silent", "--pack-destination", folder], { cwd: packageRoot })
    ).trim();

    await expectRunsSpecs(
      await projectWith(join(folder, tarball), "commonjs"),
      'const { expect, useNode } = require("nodeproof");',
    );
  });

  it("from a git URL runs its own specs and those of an ES module project", async () => {
    await expectRunsSpecs(
      await projectWith(`git+file://${packageRoot}`, "module"),
      'import { expect, useNode } from "nodeproof";',
    );
  });
});
