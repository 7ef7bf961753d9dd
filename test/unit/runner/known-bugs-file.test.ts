import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import type { CaseResult } from "../../../lib/model/results.js";
import { KubernetesVersion } from "../../../lib/model/version.js";
import { Attempts } from "../../../lib/runner/schedule/attempts.js";
import { readNamedBugs } from "../../../lib/runner/schedule/known-bugs-file.js";
import { entryFor, matchingBug } from "../../../lib/runner/schedule/known-bugs.js";
import { temporaryFolder } from "../../support/temporary.js";

describe("a user's known bugs", () => {
  const TITLE = 'A spec: "quoted"';
  const failure = (...checks: [string, string][]) =>
    ({
      outcome: "failed",
      problem: {
        message: "no",
        checks: checks.length > 0 ? checks.map(([name, observed]) => ({ name, observed })) : undefined,
      },
    }) as CaseResult;

  function read(text: string) {
    const file = join(temporaryFolder(), "bugs.yaml");
    writeFileSync(file, text);
    return readNamedBugs([file], new Date("2027-01-10T23:00:00Z"));
  }

  it("excuse the failure that printed them, also on a kubelet of the user's own, and no other", async () => {
    const failed = failure(["seconds", "21"]);
    const { bugs } = await read(entryFor(failed, TITLE, KubernetesVersion.of("1.34.3-eks-1")));
    const attempts = new Attempts({ retries: 0, excusesKnownBugs: false });
    attempts.all.push({ result: failed, bug: matchingBug(failed, TITLE, bugs) });
    expect(attempts.result()).to.include({ outcome: "known-bug" }).and.nested.include({ "knownBug.summary": "WHY" });
    for (const other of [failure(["seconds", "22"]), failure(["seconds", "21"], ["more", "1"]), failure()])
      expect(matchingBug(other, TITLE, bugs)).to.equal(undefined);
  });

  it("excuse any failure of a spec that they name alone, but not a crash", async () => {
    const { bugs } = await read(entryFor(failure(), TITLE, KubernetesVersion.of("1.34.3")));
    const failures = [failure(), failure(["seconds", "22"]), failure(["the kubelet does not crash", "panic"])];
    expect(failures.map((one) => matchingBug(one, TITLE, bugs) !== undefined)).to.eql([true, true, false]);
  });

  it("hold through the day on which they expire, and then give a warning", async () => {
    const until = (date: string) => `- { reason: r, expires: ${date}, specs: [{ title: t }] }\n`;
    const { bugs, warnings } = await read(until("2027-01-10") + until("2027-01-09"));
    expect(bugs).to.have.lengthOf(1);
    expect(warnings.join()).to.match(/^\S+bugs.yaml:2: this known bug expired on 2027-01-09/);
  });

  const MISTAKES = {
    "- specs: [{ title: t }]": ":1: the entry needs a reason",
    "- reason: r\n  specs: [{ title: t }]\n  expiry: 2027-01-01": ":3: expiry is no field",
    "- reason: r\n  versions: 1.30\n  specs: [{ title: t }]": ":2: versions must be in quotes",
    "- reason: r\n  expires: 31.01.2027\n  specs: [{ title: t }]": ":2: expires must be a date",
    "- reason: r\n  specs:\n    - title: t\n    - suite: s": ":4: specs needs a check",
    "- reason: r\n  versions: new\n  specs: [{ title: t }]": ":2: versions must be a range",
    "- reason: r\n  cgroup: v2\n  specs: [{ title: t }]": ":2: cgroup must be 1 or 2",
    "- reason: r\n  intermittent: yes\n  specs: [{ title: t }]": ":2: intermittent must be true or false",
    "- reason: r\n  specs:\n    - t": ":3: specs must each be { title",
    "- reason: r\n  specs: [{ title: t, check: c, observed: { min: 3, max: 1 } }]": ":2: observed has a min above",
    "- r": ":1: the entry must be a mapping",
    "reason: r": ":1: the file is not a list",
  };
  for (const [text, message] of Object.entries(MISTAKES)) {
    it(`are refused with "${message}"`, async () =>
      expect(await read(text).catch((error: Error) => error.message)).to.include(message));
  }
});
