import { readFileSync } from "node:fs";
import { expect } from "chai";
import { fixturePath } from "../../../lib/base/paths.js";
import { Scrape } from "../../../lib/kubelet/scrape.js";
import type { CaseResult } from "../../../lib/model/results.js";
import { KubernetesVersion } from "../../../lib/model/version.js";
import {
  BugRules,
  bugsOf,
  bugsThatMustFail,
  covers,
  matchingBug,
  readKnownBugs,
  type KnownBug,
} from "../../../lib/runner/schedule/known-bugs.js";
import { entryWarnings } from "../../../lib/runner/schedule/known-bugs-warnings.js";
import { discoverSpecs } from "../../../lib/runner/lane-host/lane-process.js";
import { readContract } from "../../../lib/sdk/checks/contract.js";
import { describeProblem } from "../../../lib/sdk/declare/failures.js";
import { SHIPPED_BUGS } from "../../../scripts/shipped-bugs-list.js";

const outcomeUnder = (result: CaseResult, title: string, bugs: KnownBug[]) =>
  matchingBug(result, title, bugs) ? "known-bug" : result.outcome;

describe("known bugs", () => {
  const bug: KnownBug = {
    link: "link",
    summary: "summary",
    versions: "1.30",
    cgroup: 1,
    specs: [{ title: "A spec", check: "count", observed: 0 }],
  };
  const other: KnownBug = { ...bug, specs: [{ suite: "A", check: ["seconds", "age"], observed: { min: 0, max: 20 } }] };
  const failed = (...checks: [string, string][]) =>
    ({
      outcome: "failed",
      problem: { message: "count: expected 0", checks: checks.map(([name, observed]) => ({ name, observed })) },
    }) as CaseResult;
  const outcomeOf = (result: CaseResult, title = "A spec") => outcomeUnder(result, title, [bug, other]);

  it("relabel only a failure of the listed spec and check, with the listed value", () => {
    expect(outcomeOf(failed(["count", "0"]))).to.equal("known-bug");
    expect(outcomeOf(failed(["count", "10"]))).to.equal("failed");
    expect(outcomeOf(failed(["another count", "0"]))).to.equal("failed");
    expect(outcomeOf(failed(["count", "0"]), "A second spec")).to.equal("failed");
    expect(outcomeOf({ ...failed(["count", "0"]), outcome: "error" })).to.equal("error");
  });

  it("never excuse a failure that names no check, whatever its message says", () => {
    expect(outcomeOf(failed())).to.equal("failed");
    expect(outcomeOf({ ...failed(), problem: { message: "count: expected 0" } })).to.equal("failed");
  });

  it("may name a whole suite, several checks and a range", () => {
    const outcomes = ["0", "19.5", "20.5", "-1", "missing", ""].map((value) => outcomeOf(failed(["age", value])));

    expect(outcomes).to.eql(["known-bug", "known-bug", "failed", "failed", "failed", "failed"]);
    expect(outcomeOf(failed(["age", "1"]), "Another spec")).to.equal("failed");
  });

  it("excuse a failure only if they list every check that failed", () => {
    expect(outcomeOf(failed(["count", "0"], ["seconds", "3"]))).to.equal("known-bug");
    expect(outcomeOf(failed(["count", "0"], ["seconds", "30"]))).to.equal("failed");
  });

  it("ask for a rerun if any of those that share a failure is intermittent", () => {
    const race = { ...other, intermittent: true };

    expect(matchingBug(failed(["count", "0"], ["seconds", "3"]), "A spec", [bug, race])).to.equal(race);
  });

  it("are not stale after a pass if they are intermittent or depend on the kernel", () => {
    const bugs = [bug, { ...bug, intermittent: true }, { ...bug, usualRace: true }, { ...bug, someKernels: true }];

    expect(bugsThatMustFail(bugs, "A spec")).to.eql([bug]);
  });

  it("in the catalogue do not excuse a further breach of a contract", () => {
    const version = KubernetesVersion.of("1.34.0");
    const title = 'Metrics /metrics has the "logs" families before and after a restart';
    const outcomeOn = (text: string) => {
      const contract = readContract(fixturePath("metric-contracts/kubelet.yaml"));
      try {
        contract.check(new Scrape("/metrics", text), { version, host: { cgroup: 1 } }, ["logs"]);
      } catch (error) {
        const result = { outcome: "failed", problem: describeProblem(error) } as CaseResult;
        return outcomeUnder(result, title, bugsOf(readKnownBugs(), version, 1));
      }
    };

    expect(outcomeOn("other 1\n")).to.equal("known-bug");
    expect(outcomeOn("other 1\nother 2\n")).to.equal("failed");
    expect(outcomeOn("kubelet_container_log_filesystem_used_bytes 1\n")).to.equal("failed");
  });

  it("in the catalogue apply to later releases for as long as they have no fix", () => {
    const links = bugsOf(readKnownBugs(), KubernetesVersion.of("1.40.0"), 2).map(({ link }) => link.split("/").at(-1));

    expect(links).to.include.members(["132268", "134518"]);
  });

  it("apply only to their versions and cgroup", () => {
    const count = (version: string, cgroup: 1 | 2) => bugsOf([bug], KubernetesVersion.of(version), cgroup).length;

    expect([count("1.30.3", 1), count("1.31.0", 1), count("1.30.3", 2)]).to.eql([1, 0, 0]);
  });

  it("may be limited to a runtime, and to its versions", () => {
    const applies = (runtime: string, present?: string) =>
      bugsOf([{ ...bug, runtime }], KubernetesVersion.of("1.30.3"), 1, present).length > 0;

    expect(applies("containerd", "containerd 2.1.9")).to.equal(true);
    expect(applies("containerd >=1.7 <2", "containerd 1.7.11-k3s2")).to.equal(true);
    expect(applies("CRI-O://1.30.1", "cri-o 1.30.1")).to.equal(true);
    expect(applies("containerd <2", "containerd 2.1.9")).to.equal(false);
    expect(applies("cri-o", "containerd 2.1.9")).to.equal(false);
    expect(applies("containerd")).to.equal(false);
  });

  it("of the runtime excuse a failure under a user's kubelet too", () => {
    const target = { version: KubernetesVersion.of("1.34.3"), cgroup: 1, runtime: "containerd 2.1.9" } as const;
    const rules = new BugRules({ knownBugs: [], kubelet: "mine" }, target);
    const title = "Containers keeps logs, exec and the end of a container through a stop of the runtime";

    expect(rules.excuses(rules.match(failed(["the code of the exit meanwhile", "255"]), title)!)).to.equal(true);
  });

  it("follow a spec whose title has changed", () => {
    const rules = new BugRules({ knownBugs: [bug] }, { version: KubernetesVersion.of("1.30.3"), cgroup: 1 });

    expect(rules.match(failed(["count", "0"]), "A new title", "A spec")?.link).to.equal("link");
  });

  it("in the catalogue each have an upstream link or a finding, and specs or invariants that exist", async () => {
    const titles = (await discoverSpecs(undefined, new AbortController().signal)).map(({ title }) => title);
    const findings = [...readFileSync("docs/findings.md", "utf8").matchAll(/^## (.*)/gm)].map(
      ([, heading]) =>
        `docs/findings.md#${heading
          .toLowerCase()
          .replace(/[^\w -]/g, "")
          .replaceAll(" ", "-")}`,
    );

    expect(readKnownBugs().flatMap(entryWarnings)).to.eql([]);
    for (const { link, specs } of readKnownBugs()) {
      if (link.startsWith("docs/")) expect(findings).to.include(link);
      else expect(link).to.match(/^https:\/\/github\.com\/[\w-]+\/[\w-]+\/(issues|pull)\/\d+$/);
      for (const known of specs.filter((each) => !("invariant" in each)))
        expect(
          titles.some((title) => covers(known, title)),
          JSON.stringify(known),
        ).to.equal(true);
    }
  });

  it("cover each shipped bug on its bad version, and not on its good one", () => {
    for (const { upstream, bad, good, spec } of SHIPPED_BUGS) {
      const isListed = (version: string) =>
        bugsOf(readKnownBugs(), KubernetesVersion.of(version), 1).some(
          ({ link, specs }) => link.endsWith(`/${upstream}`) && specs.some((symptom) => covers(symptom, spec)),
        );
      expect([isListed(bad), isListed(good)], String(upstream)).to.eql([true, false]);
    }
  });
});
