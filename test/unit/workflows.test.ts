import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { parse } from "yaml";
import { tryExec } from "../../lib/base/exec.js";
import { packageRoot } from "../../lib/base/paths.js";
import { findProgram } from "../../lib/providers/kind/engine/programs.js";
import { versionCatalogue } from "../../lib/model/catalogue.js";

interface Job {
  "timeout-minutes"?: number;
  strategy?: { matrix: { kubernetes?: string[]; shard?: number[] } };
  steps: { run?: string; uses?: string; if?: string }[];
}

const folder = join(packageRoot, ".github/workflows");
const files = readdirSync(folder).map((name) => join(folder, name));
const jobs = files.flatMap((file) =>
  Object.values((parse(readFileSync(file, "utf8")) as { jobs: Record<string, Job> }).jobs),
);
const steps = jobs.flatMap((job) => job.steps);

describe("the workflows", () => {
  it("pass actionlint", async () => {
    const actionlint = findProgram("actionlint");
    if (!actionlint) throw new Error("This test needs actionlint, which `npx tsx scripts/test-tools.ts` installs.");
    expect(await tryExec(actionlint, files, { cwd: packageRoot })).to.eql({ exitCode: 0, stdout: "", stderr: "" });
  });

  it("never put an expression into a script", () => {
    expect(steps.filter(({ run }) => run?.includes("${{"))).to.eql([]);
  });

  it("hand a focused run's pattern on as one argument, whatever it holds", async () => {
    const script = steps.find(({ run }) => run?.includes("--grep"))!.run!.replace(".github/as-root", "printf '%s\\n'");
    const GREP = '-a "b" $(echo c); `echo d` *';
    const { stdout } = await tryExec("bash", ["-c", script], { env: { GREP, KUBERNETES: "", SOURCE: "auto" } });
    expect(stdout.split("\n").slice(2, 5)).to.eql(["run", `--grep=${GREP}`, "--image-source=auto"]);
  });

  it("upload reports even after a failure, and bound every job's time", () => {
    const uploads = steps.filter(({ uses }) => uses?.startsWith("actions/upload-artifact"));
    expect(new Set(uploads.map((step) => step.if))).to.eql(new Set(["always()"]));
    expect(jobs.filter((job) => !job["timeout-minutes"])).to.eql([]);
  });

  it("run every shard, of versions that both image sources have", () => {
    const { strategy, steps } = jobs.find((job) => job.strategy?.matrix.shard)!;
    const { kubernetes = [], shard = [] } = strategy!.matrix;
    expect(steps.map(({ run }) => run).join()).to.include(`--shard "$SHARD/${shard.length}"`);
    const { packages, registry } = versionCatalogue();
    for (const versions of [packages.map(({ version }) => version), registry]) {
      expect(versions.map((version) => version.replace(/\.\d+$/, ""))).to.include.members(kubernetes);
    }
  });
});
