import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import type { CaseResult } from "../../../lib/model/results.js";
import { KubernetesVersion } from "../../../lib/model/version.js";
import { Attempts } from "../../../lib/runner/schedule/attempts.js";
import { readNamedBugs } from "../../../lib/runner/schedule/known-bugs-file.js";
import { titleWarnings } from "../../../lib/runner/schedule/known-bugs-warnings.js";
import { describeProblem } from "../../../lib/sdk/declare/failures.js";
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
    const { bugs } = await read(entryFor(failed, TITLE, KubernetesVersion.of("1.34.3-eks-1"))!);
    const attempts = new Attempts({ retries: 0, excusesKnownBugs: false });
    attempts.all.push({ result: failed, bug: matchingBug(failed, TITLE, bugs) });
    expect(attempts.result()).to.include({ outcome: "known-bug" }).and.nested.include({ "knownBug.summary": "WHY" });
    for (const other of [failure(["seconds", "22"]), failure(["seconds", "21"], ["more", "1"]), failure()])
      expect(matchingBug(other, TITLE, bugs)).to.equal(undefined);
  });

  it("excuse any failure of a spec that they name alone, but not a crash", async () => {
    const { bugs } = await read(`- { reason: r, specs: [{ title: ${JSON.stringify(TITLE)} }] }`);
    const failures = [failure(), failure(["seconds", "22"]), failure(["the kubelet does not crash", "panic"])];
    expect(failures.map((one) => matchingBug(one, TITLE, bugs) !== undefined)).to.eql([true, true, false]);
  });

  describe("as a plain assertion prints them", () => {
    function failureBy(body: () => unknown) {
      try {
        body();
      } catch (error) {
        return { outcome: "failed", problem: describeProblem(error) } as CaseResult;
      }
      return expect.fail("it passed");
    }
    async function excused<T>(assert: (value: T) => unknown, first: T, others: T[]) {
      const { bugs } = await read(
        entryFor(
          failureBy(() => assert(first)),
          TITLE,
          KubernetesVersion.of("1.34.3"),
        )!,
      );
      expect(
        matchingBug(
          failureBy(() => expect(first, "another").to.be.null),
          TITLE,
          bugs,
        ),
      ).to.equal(undefined);
      return [first, ...others].filter((value) =>
        matchingBug(
          failureBy(() => assert(value)),
          TITLE,
          bugs,
        ),
      );
    }

    it("allow a measurement to vary, but not to change its order", async () =>
      expect(await excused((it) => expect(it).to.be.below(5), 18.273, [21, 14.9, 600])).to.eql([18.273, 21, 14.9]));

    it("hold a count or a mode to its value", async () => {
      expect(await excused((it) => expect(it).to.equal(1), 2, [3])).to.eql([2]);
      expect(await excused((it) => expect(it).to.equal("600"), "640", ["777"])).to.eql(["640"]);
    });

    it("allow generated names and times to vary", async () => {
      const [first, again] = ["idle-x7k2p died at 2027-01-01T10:00:00Z", "idle-bb4zq died at 2027-02-03T11:00:09Z"];
      const other = first.replace("died", "hung");

      expect(await excused((it) => expect(it).to.equal(""), first, [again, other])).to.eql([first, again]);
      expect(await excused((it) => expect(it).to.equal(""), "10.0.0.2", ["10.0.1.7", "none"])).to.have.lengthOf(2);
    });
  });

  it("get a warning for a version that nothing can have, and for a name that nothing has", async () => {
    const warningsOf = async (fields: string, item = "{ title: t }") =>
      (await read(`- { reason: r, ${fields} specs: [${item}] }`)).warnings.join();

    for (const range of ["1.30.4-eks-a737599", "v1.30.4-gke.100", "<=1.30.4-eks-1", "1.29 || 1.30.4-eks-1"])
      expect(await warningsOf(`versions: "${range}",`)).to.match(/bugs.yaml:1: .*never match.*write "1.30.4"/);
    for (const range of ["v1.30.4+k3s1", ">=1.30.4-eks-1", "1.30", "1.22 - 1.30", "~1.25.10", "<1.31"])
      expect(await warningsOf(`versions: "${range}",`), range).to.equal("");
    expect(await warningsOf('versions: ">1.31 <1.30",')).to.include("no version is in");
    expect(await warningsOf("runtime: crio,")).to.include('nearest is "cri-o"');
    expect(await warningsOf("", "{ invariant: init-order, symptom: early }")).to.include('nearest is "starts-early"');
  });

  it("get a warning for a title that no spec has or had, with the nearest", async () => {
    const specs = ["Demo stops a pod's container in time", "Demo stops a pod's containers all at once"].map(
      (title) => ({
        suite: "Demo",
        title,
        file: "",
        requirements: [{ formerTitle: `Old ${title}` }],
      }),
    );
    const warningsOf = async (item: string) =>
      titleWarnings((await read(`- { reason: r, specs: [${item}] }`)).bugs, specs).join();

    expect(await warningsOf("{ title: stops a pod's container in time }")).to.include(`nearest is "${specs[0].title}"`);
    expect(await warningsOf("{ suite: demo, check: c, observed: 1 }")).to.include('nearest is "Demo"');
    for (const title of [specs[0].title, `Old ${specs[0].title}`, "Invariants a pod's QoS class never changes: it"])
      expect(await warningsOf(`{ title: "${title}" }`)).to.equal("");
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
    "- reason: r\n  runtime: containerd new\n  specs: [{ title: t }]": ":2: runtime must be a name",
    "- reason: r\n  specs: [{ invariant: init-order }]": ":2: specs needs a symptom",
    "- r": ":1: the entry must be a mapping",
    "reason: r": ":1: the file is not a list",
  };
  for (const [text, message] of Object.entries(MISTAKES)) {
    it(`are refused with "${message}"`, async () =>
      expect(await read(text).catch((error: Error) => error.message)).to.include(message));
  }
});
