import { expect } from "chai";
import { judgeHistory } from "../../../lib/invariants/judge.js";
import { breachesIn } from "../../../lib/invariants/timeline.js";
import type { CaseResult } from "../../../lib/model/results.js";
import { KubernetesVersion } from "../../../lib/model/version.js";
import { breachCase, SpecBreaches } from "../../../lib/runner/schedule/breaches.js";
import { BugRules, type KnownBug } from "../../../lib/runner/schedule/known-bugs.js";
import { parse } from "yaml";
import { exited, running, Story } from "../invariants/story.js";

const rules = (version = "1.34.3", knownBugs: KnownBug[] = []) =>
  new BugRules({ knownBugs }, { version: KubernetesVersion.of(version), cgroup: 1 });

/** The number of the known bug that excuses the story's breach of an invariant, or else its outcome. */
function verdictOn(story: Story, id: string, bugs = rules()) {
  const breach = judgeHistory(story.history()).breaches.find(({ invariant }) => invariant === id)!;
  const { knownBug, outcome } = breachCase(breach, [], { target: "t", bugs });
  return knownBug?.link.split("/").at(-1) ?? outcome;
}

const unstarted = (startupProbe?: "quick") =>
  new Story()
    .create(0, { apps: [{ name: "app", startupProbe }] })
    .show(1, "Running", { app: running({ started: false }) });

describe("a breach", () => {
  it("of a container that has not started is a known bug only with a startup probe", () => {
    expect(verdictOn(unstarted("quick"), "ready-needs-started")).to.equal("136047");
    expect(verdictOn(unstarted(), "ready-needs-started")).to.equal("failed");
  });

  it("of a lost address is a known bug only with devices in an init container, or as the pod ends", () => {
    const lost = (meanwhile: Record<string, object>, limits = {}, end = "Running") => {
      const story = new Story().create(0, { init: [{ name: "init" }] });
      const { spec } = story;
      spec.initContainers![0].resources = { limits };
      return story
        .show(1, "Running", { app: running() }, { podIP: "10.0.0.2" }, spec)
        .show(2, "Running", meanwhile, {}, spec)
        .show(3, end, { app: end === "Running" ? running() : exited(1) }, { podIP: "10.0.0.2" }, spec);
    };
    const id = "start-time-and-address-stay";

    expect(verdictOn(lost({}, { "example.com/widget": "1" }), id)).to.equal("138446");
    expect(verdictOn(lost({}), id)).to.equal("failed");
    expect(verdictOn(lost({ app: running() }, {}, "Failed"), id, rules("1.29.4"))).to.equal("125404");
    expect(verdictOn(lost({ app: running() }), id, rules("1.29.4"))).to.equal("failed");
  });

  it("of readiness is a known bug only for a container that ran when the kubelet restarted", () => {
    const story = (restartAt: number) =>
      new Story()
        .create(0, { apps: [{ name: "app", readinessProbe: "fails" }] })
        .act(restartAt, { do: "restart the kubelet" })
        .start(20, "app")
        .show(40, "Running", { app: running() });

    expect(verdictOn(story(30), "ready-needs-a-passed-probe")).to.equal("135795");
    expect(verdictOn(story(1), "ready-needs-a-passed-probe")).to.equal("failed");
  });

  it("is excused by the entry that it prints, which excuses no other facts, and by one that quotes its words", () => {
    const own = (specs: KnownBug["specs"]) =>
      rules("1.17.0", [{ link: "own", summary: "", versions: "*", specs, isNamed: true }]);
    const [breach] = breachesIn(unstarted().history().pods);
    const { knownBugEntry, title } = breachCase(breach, [], { target: "t", bugs: rules() });
    const printed = own(parse(knownBugEntry!)[0].specs);
    const worded = own([
      { title, check: "ready-needs-started", observed: "an app container is ready, running and not started" },
    ]);

    expect(verdictOn(unstarted(), "ready-needs-started", printed)).to.equal("own");
    expect(verdictOn(unstarted("quick"), "ready-needs-started", printed)).to.equal("failed");
    expect(verdictOn(unstarted(), "ready-needs-started", worded)).to.equal("own");
  });

  it("in a spec fails, and is not folded into a known bug that has the same words", () => {
    const breaches = new SpecBreaches(() => undefined);
    for (const [id, story] of Object.entries({ a: unstarted("quick"), b: unstarted(), c: unstarted() }))
      breaches.add(breachesIn(story.history().pods)[0], { id, target: "t", title: id }, rules());

    expect(breaches.results.map(({ outcome, metBy }: CaseResult) => [outcome, metBy])).to.eql([
      ["known-bug", ["a"]],
      ["failed", ["b", "c"]],
    ]);
  });
});
