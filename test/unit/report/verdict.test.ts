import { expect } from "chai";
import type { CaseResult, Run } from "../../../lib/model/results.js";
import { junitFiles } from "../../../lib/report/junit.js";
import { resultsOf } from "../../../lib/report/store/stored.js";
import { wordTally } from "../../../lib/report/view/tally.js";
import { viewOf } from "../../../lib/report/view/view.js";
import { result, run, target } from "./samples.js";

const skip = (skippedFor: CaseResult["skippedFor"], target = "1.34.3"): CaseResult =>
  result(`skip-${skippedFor}`, "skipped", { skippedFor, target });
const shard = (index: number): Partial<Run> => ({ shard: { index, total: 2 } });
const pass = result("a");
const idle = result("a", "skipped", { skippedFor: "host" });
const LATER = { startedAt: "2026-01-06T02:00:00.000Z" };
const onNodeA = (...args: string[]): Run => run([{ ...pass, target: "a" }], { args: ["run", ...args] });

function said(runs: Run[]): string {
  const view = viewOf(resultsOf(runs));
  return `${view.verdict} ${view.headline}: ${wordTally(view.results, view.tallies[0]!)}. ${view.reason}`;
}

describe("the verdict of runs", () => {
  const oldBooted = [target(), target({ id: "1.17.0", version: "1.17.0", software: undefined })];
  const own = [target({ kubelet: { file: "/k", sha256: "ab" } })];
  const table: [string, Run[], RegExp][] = [
    ["some skips", [run([pass, skip("host")])], /^ok Passed/],
    ["a target that the host cannot run", [run([pass, skip("host", "1.17.0")])], /^no-answer .* run on 1\.17\.0\./],
    ["such a target in a merge", [run([pass]), run([skip("host", "1.17.0")])], /^no-answer .* run on 1\.17\.0\./],
    ["such a target in a shard", [run([pass, skip("host", "1.17.0")], shard(1))], /^no-answer/],
    [
      "a shard with a few skips of a booted target",
      [run([pass, skip("host", "1.17.0")], { ...shard(1), targets: oldBooted })],
      /^ok/,
    ],
    ["another binary that never ran", [run([pass]), run([skip("host")], { targets: own })], /^no-answer .*own binary/],
    ["a target to which no spec applies", [run([pass, skip("version", "1.17.0")])], /^ok Passed/],
    ["a shard of only skips, alone", [run([skip("host")], { ...shard(1), targets: [target()] })], /^no-answer/],
    ["a shard of only skips, merged", [run([skip("host")], shard(1)), run([pass], shard(2))], /^ok Passed/],
    [
      "shards that all hold only skips",
      [run([skip("host")], shard(1)), run([skip("version")], shard(2))],
      /^no-answer/,
    ],
    ["an empty shard", [run([], shard(1))], /^ok Nothing to run/],
    ["a shard in which no spec applies", [run([skip("version")], shard(1))], /^ok Nothing to run/],
    ["a run in which no spec applies", [run([skip("version")])], /^no-answer/],
    ["a merge in which no spec applies", [run([skip("version")], shard(1)), run([], shard(2))], /^no-answer/],
    ["a run that stopped early", [run([pass, skip("stopped")])], /^no-answer/],
    ["a last night on which nothing ran", [run([pass]), run([idle], LATER)], /^no-answer .* run of 2026-01-06/],
    ["such a night that a later one makes good", [run([idle]), run([pass], LATER)], /^ok/],
    ["such a night before one of other specs", [run([idle]), run([result("b")], LATER)], /^no-answer/],
    ["specs that the cluster kept from running", [run([pass, skip("cluster")])], /^no-answer .*--allow-skips/],
    ["such specs once that is accepted", [run([pass, skip("cluster")], { allowsSkips: true })], /^ok/],
    ["a named node that was left out", [onNodeA("--nodes", "a, b")], /^no-answer .*names b, on which/],
    ["a label that selects nodes", [onNodeA("--nodes=gpu")], /^ok/],
    ["a named node on which nothing had failed", [onNodeA("--nodes", "a,b", "--failed", "x")], /^ok/],
    ["a hang-up", [run([pass], { interruptedBy: "SIGHUP" })], /^no-answer Interrupted.*SIGHUP/],
    ["a failure beside a target that never ran", [run([result("a", "failed"), skip("host", "1.17.0")])], /^wrong/],
  ];
  for (const [what, runs, words] of table) it(`judges ${what}`, () => expect(said(runs)).to.match(words));

  it("gives JUnit an error whenever there is no answer", () => {
    for (const [what, runs, words] of table) {
      const hasError = [...junitFiles(resultsOf(runs))].some(([, xml]) => [...xml].join("").includes("<error"));
      expect(hasError, what).to.equal(words.source.startsWith("^no-answer"));
    }
  });
});

describe("the verdict of verify", () => {
  const setting = (from: CaseResult): CaseResult => ({ ...from, kind: "setting" });
  const boot = result("boot", "passed", { kind: "step" });
  const table: [string, CaseResult[], Partial<Run>, RegExp][] = [
    ["a proven setting", [boot, setting(pass)], {}, /^ok Passed/],
    ["one beside an overridden one", [setting(pass), setting(skip("host"))], {}, /^ok Partly proven.*skip-host/],
    ["one beside a patch", [setting(pass)], { unproven: ["the patch"] }, /^ok Partly proven.*Not proven: the patch/],
    ["an offline check", [setting(pass)], { host: undefined }, /^ok No errors found: 1 checked offline/],
    ["a file without settings", [boot], {}, /^ok Nothing proven: no settings/],
    ["only overridden settings", [boot, setting(skip("host"))], {}, /^ok Nothing proven/],
    ["a setting that was never looked at", [boot, setting(pass), setting(skip("stopped"))], {}, /^no-answer/],
  ];
  for (const [what, cases, rest, words] of table) {
    it(`words ${what}`, () => expect(said([run(cases, { command: "verify", ...rest })])).to.match(words));
  }
});
