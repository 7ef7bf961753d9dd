import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import fc from "fast-check";
import { tryExec } from "../../../lib/base/exec.js";
import { packageRoot } from "../../../lib/base/paths.js";
import { shellQuote } from "../../../lib/base/text.js";
import { readArguments } from "../../../lib/cli/action/arguments.js";
import { needsEngine, setupArguments } from "../../../lib/cli/action/runner.js";
import { result, run, store, useScratch } from "./samples.js";

describe("the action's arguments", () => {
  const inputs: [string, string[]][] = [
    ['run\n  --grep \'a "b"\'  --skip="it\'s \\"c\\""\n', ["run", "--grep", 'a "b"', '--skip=it\'s "c"']],
    [String.raw`run ^a\.\d+(b|c)$ "\d\\" a\ b ''`, ["run", String.raw`^a\.\d+(b|c)$`, String.raw`\d\\`, "a b", ""]],
    ["run \\\n $(id); `id` $HOME * #", ["run", "$(id);", "`id`", "$HOME", "*", "#"]],
    ['["run", "--accept", null, "--lanes", 2, "--kubelet", ""]', ["run", "--lanes", "2", "--kubelet", ""]],
  ];
  for (const [input, args] of inputs) {
    it(`reads ${JSON.stringify(input)}`, () => expect(readArguments(input)).to.eql(args));
  }

  it("reads back whatever a rerun command has quoted", () => {
    const word = fc.string({ unit: fc.constantFrom(..." \n\t'\"\\$`*a[") });
    const isIntact = (words: string[]): void =>
      void expect(readArguments(["run", ...words].map(shellQuote).join(" "))).to.eql(["run", ...words]);
    fc.assert(fc.property(fc.array(word), isIntact), { seed: 1, numRuns: 500, examples: [[["a \\\nb"]]] });
  });

  it("refuses what it cannot read", () => {
    const causes = { "run 'a": "never closed", " ": "empty", "[run]": "not JSON", "[{}]": "only strings" };
    for (const [input, cause] of Object.entries(causes)) expect(() => readArguments(input)).to.throw(cause);
  });

  it("prepares the runner only for a command that needs an engine, and for its releases", () => {
    const commands = ["run", "verify a", "verify --offline a", "run --kubeconfig=a", "list", "report a"];
    expect(commands.filter((command) => needsEngine(command.split(" ")))).to.eql(["run", "verify a"]);
    const args = ["qualify", "--baseline", "v1.35.2", "--candidate=mirror:5000/node:v1.36.0-rc.1"];
    expect(setupArguments(args)).to.eql(["setup", "--kubernetes", "1.35,1.36"]);
  });
});

describe("the action's step, in a project without nodeproof", () => {
  const path = useScratch();
  beforeEach(() => mkdirSync(path("repo/app"), { recursive: true }));

  async function act(args: string) {
    const files = { GITHUB_OUTPUT: path("output"), GITHUB_STEP_SUMMARY: path("summary") };
    for (const file of Object.values(files)) writeFileSync(file, "");
    const env = { ...files, INPUT_ARGS: args, GITHUB_WORKSPACE: path("repo"), RUNNER_TEMP: path() };
    const step = join(packageRoot, "dist/lib/cli/action/main.js");
    const { exitCode, stdout, stderr } = await tryExec(process.execPath, [step], { cwd: path("repo/app"), env });
    const report = [...readFileSync(path("output"), "utf8").matchAll(/^report-dir<<.*\n(.*)/gm)].at(-1)?.[1];
    return { exitCode, log: stdout, errors: stderr, summary: readFileSync(path("summary"), "utf8"), report };
  }

  it("lists the project's own spec, and leaves nothing behind", async () => {
    const spec =
      'import { useNode } from "nodeproof"; describe("My", () => { useNode(); it("has 2 pods", () => {}); });';
    writeFileSync(path("repo/app/my.spec.mjs"), spec);
    const { exitCode, summary, report } = await act(String.raw`list --spec *.spec.mjs --grep "has \d|$(touch x)"`);
    expect([exitCode, report, readdirSync(path("repo/app"))]).to.eql([0, "", ["my.spec.mjs"]]);
    expect(summary).to.include("My has 2 pods");
  });

  it("lets no title or load error give a workflow command", async () => {
    const spec = 'describe("My", () => void it("x\\n::warning::mine ##[error]mine", () => {}));';
    writeFileSync(path("repo/app/title.spec.mjs"), spec);
    writeFileSync(path("repo/app/load.spec.mjs"), 'throw new Error("no\\r::add-mask::mine");');
    for (const name of ["title", "load"]) {
      const { log, errors } = await act(`list --spec ${name}.spec.mjs`);
      expect(log + errors)
        .to.include("mine")
        .and.not.match(/^\s*::(warning|add-mask)|##\[/m);
    }
  });

  it("annotates a file that cannot be read at its line", async () => {
    writeFileSync(path("repo/app/k.yaml"), "kind: KubeletConfiguration\nmaxPods: 1\nmaxPods: 2\n");
    expect((await act("verify --offline k.yaml")).log).to.match(/^::error file=app\/k\.yaml,line=3,/m);
  });

  it("annotates a wrong setting at its line, by its path in the repository", async () => {
    const config = "kind: KubeletConfiguration\napiVersion: kubelet.config.k8s.io/v1beta1\npodsPidLimit: 1\n";
    writeFileSync(path("repo/app/my kubelet.yaml"), config);
    const { exitCode, log, summary, report = "" } = await act("verify --offline 'my kubelet.yaml'");
    expect([exitCode, existsSync(join(report, "index.html"))]).to.eql([1, true]);
    expect(log).to.match(/^::error file=app\/my kubelet\.yaml,line=3,.*podPidsLimit/m);
    expect(summary.match(/^# .*/gm)).to.eql(["# ❌ nodeproof: Failed"]);
  });

  it("merges the folders that a pattern finds, and does not take an earlier report for a new one", async () => {
    for (const name of ["a", "b"]) store(path("repo/app/in", name), [run([result(name, "failed")])]);
    const merged = await act("report in/* --report-dir out");
    expect([merged.exitCode, merged.report, merged.log.match(/^::error/gm)?.length]).to.eql([
      1,
      path("repo/app/out"),
      2,
    ]);
    const { exitCode, log, report } = await act("report none/* --report-dir out");
    expect([exitCode, report, log.match(/^::error/gm)?.length]).to.eql([2, "", 1]);
    expect(log).to.include("none/* is not a report folder");
  });
});
