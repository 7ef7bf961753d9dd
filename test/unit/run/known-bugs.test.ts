import { expect } from "chai";
import semver from "semver";
import type { CaseResult, Outcome } from "../../../lib/model/results.js";
import { KubernetesVersion } from "../../../lib/model/version.js";
import {
  bugsOf,
  bugsThatMustFail,
  covers,
  readKnownBugs,
  relabel,
  type KnownBug,
} from "../../../lib/run/known-bugs.js";
import { discoverSpecs } from "../../../lib/run/lane-process.js";
import { SHIPPED_BUGS } from "../../../scripts/shipped-bugs-list.js";

describe("known bugs", () => {
  const bug: KnownBug = {
    link: "link",
    summary: "summary",
    versions: "1.30",
    cgroup: 1,
    specs: [{ title: "A spec", observed: "saw 0$" }],
  };
  const outcomeOf = (outcome: Outcome, message: string, title = "A spec") =>
    relabel({ outcome, problem: { message } } as CaseResult, title, [bug]).outcome;

  it("relabel only a failure of the listed spec, with the listed value", () => {
    expect(outcomeOf("failed", "it saw 0")).to.equal("known-bug");
    expect(outcomeOf("failed", "it saw 1")).to.equal("failed");
    expect(outcomeOf("failed", "it saw 0", "Another spec")).to.equal("failed");
    expect(outcomeOf("error", "it saw 0")).to.equal("error");
  });

  it("may name a whole suite", () => {
    const ofSuite = { ...bug, specs: [{ suite: "Suite", observed: "saw 0$" }] };
    const result = { outcome: "failed", problem: { message: "saw 0" } } as CaseResult;

    expect(relabel(result, "Suite does this", [ofSuite]).outcome).to.equal("known-bug");
    expect(relabel(result, "SuiteTwo does this", [ofSuite]).outcome).to.equal("failed");
  });

  it("are not stale after a pass if they are intermittent", () => {
    expect(bugsThatMustFail([bug, { ...bug, intermittent: true }], "A spec")).to.eql([bug]);
  });

  it("apply only to their versions and cgroup", () => {
    const count = (version: string, cgroup: 1 | 2) => bugsOf([bug], KubernetesVersion.of(version), cgroup).length;

    expect([count("1.30.3", 1), count("1.31.0", 1), count("1.30.3", 2)]).to.eql([1, 0, 0]);
  });

  it("in the catalogue each have an upstream link, a range, and specs that exist", async () => {
    const titles = (await discoverSpecs(undefined, new AbortController().signal)).map(({ title }) => title);

    for (const { link, versions, specs } of readKnownBugs()) {
      expect(link).to.match(/^https:\/\/github\.com\/[\w-]+\/[\w-]+\/(issues|pull)\/\d+$/);
      expect(semver.validRange(versions), link).to.be.a("string");
      for (const symptom of specs) {
        expect(
          titles.some((title) => covers(symptom, title)),
          JSON.stringify(symptom),
        ).to.equal(true);
        expect("", link).to.not.match(new RegExp(symptom.observed));
      }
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
