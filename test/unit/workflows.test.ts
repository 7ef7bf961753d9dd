import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { parse, stringify } from "yaml";
import { tryExec } from "../../lib/base/exec.js";
import { packageRoot } from "../../lib/base/paths.js";
import { readArguments } from "../../lib/cli/action/arguments.js";
import { findProgram } from "../../lib/providers/kind/engine/programs.js";
import { versionCatalogue } from "../../lib/model/catalogue.js";

interface Step {
  run?: string;
  uses?: string;
  if?: string;
  with?: { args?: string };
}

interface Job {
  "timeout-minutes"?: number;
  strategy?: { matrix: { kubernetes?: string[]; shard?: number[] } };
  steps: Step[];
}

const folder = join(packageRoot, ".github/workflows");
const files = readdirSync(folder).map((name) => join(folder, name));
const jobs = files.flatMap((file) =>
  Object.values((parse(readFileSync(file, "utf8")) as { jobs: Record<string, Job> }).jobs),
);
const action = parse(readFileSync(join(packageRoot, "action.yml"), "utf8")) as {
  inputs: object;
  runs: { steps: Step[] };
};
const steps = [...jobs.flatMap((job) => job.steps), ...action.runs.steps];

function actionlint(): string {
  const program = findProgram("actionlint");
  if (!program) throw new Error("This test needs actionlint, which `npx tsx scripts/test-tools.ts` installs.");
  return program;
}

describe("the workflows and the action", () => {
  it("pass actionlint", async () => {
    expect(await tryExec(actionlint(), files, { cwd: packageRoot })).to.eql({ exitCode: 0, stdout: "", stderr: "" });
  });

  it("pass actionlint with the action's steps as those of a job, since it reads no others", async () => {
    const inputs = Object.fromEntries(Object.keys(action.inputs).map((name) => [name, { type: "string" }]));
    const job = { "runs-on": "ubuntu-24.04", steps: action.runs.steps };
    const input = stringify({ on: { workflow_call: { inputs } }, jobs: { job } });
    expect(await tryExec(actionlint(), ["-"], { input })).to.eql({ exitCode: 0, stdout: "", stderr: "" });
  });

  it("never put an expression into a script", () => {
    expect(steps.filter(({ run }) => run?.includes("${{"))).to.eql([]);
  });

  it("hand each input to the action as one argument, whatever it holds", () => {
    const value = '-a "b" $(echo c); `echo d` *\n--keep \\d';
    const given = steps.flatMap((step) => (step.with?.args?.includes("inputs.") ? step.with.args : []));
    expect(given).to.have.lengthOf(2);
    for (const text of given) {
      const args = readArguments(text.replace(/\$\{\{ toJSON\(.*?\) \}\}/g, () => JSON.stringify(value)));
      expect(args.slice(1).filter((_, index) => index % 2 === 1)).to.satisfy((values: string[]) =>
        values.every((each) => each === value),
      );
    }
  });

  it("upload reports even after a failure, and bound every job's time", () => {
    const uploads = steps.filter(({ uses }) => uses?.startsWith("actions/upload-artifact"));
    expect(uploads.filter((step) => !step.if?.startsWith("always()"))).to.eql([]);
    expect(jobs.filter((job) => !job["timeout-minutes"])).to.eql([]);
  });

  it("run every shard, of versions that both image sources have", () => {
    const { strategy, steps } = jobs.find((job) => job.strategy?.matrix.shard)!;
    const { kubernetes = [], shard = [] } = strategy!.matrix;
    expect(steps.map((step) => step.with?.args).join()).to.include(`--shard \${{ matrix.shard }}/${shard.length}`);
    const { packages, registry } = versionCatalogue();
    for (const versions of [packages.map(({ version }) => version), registry]) {
      expect(versions.map((version) => version.replace(/\.\d+$/, ""))).to.include.members(kubernetes);
    }
  });
});
