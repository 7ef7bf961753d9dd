import { expect } from "chai";
import fc from "fast-check";
import { cutsOf, project, tidy } from "../../../lib/commands/explore/cuts.js";
import { Finding } from "../../../lib/commands/explore/finding.js";
import { generateScenario } from "../../../lib/commands/explore/generate/scenario.js";
import { containersOf, MOMENTS, type Step } from "../../../lib/model/scenario.js";

const ALL = { sidecars: true, resize: true, startupProbes: true, seccompProfiles: true };
const NONE = { sidecars: false, resize: false, startupProbes: false, seccompProfiles: false };
const many = (abilities = ALL) => Array.from({ length: 300 }, (_, index) => generateScenario("seed", index, abilities));

describe("generated scenarios", () => {
  it("are the same for one seed, and differ for another", () => {
    expect(generateScenario("1", 7, ALL)).to.eql(generateScenario("1", 7, ALL));
    expect(generateScenario("2", 7, ALL)).to.not.eql(generateScenario("1", 7, ALL));
  });

  it("aim at every moment, and take every kind of action", () => {
    const steps = many().flat();

    expect(new Set(steps.flatMap(({ at }) => at?.moment ?? []))).to.have.keys(Object.keys(MOMENTS));
    expect(new Set(steps.map((step) => step.do)).size).to.equal(16);
  });

  it("name only pods and containers that they have created", () => {
    for (const steps of many()) expect(tidy(steps)).to.eql(steps);
  });

  it("use no feature that the cluster lacks", () => {
    expect(JSON.stringify(many(NONE))).to.not.match(/sidecar|resize|startup|creation/);
  });

  it("stay well formed under any cuts and projections", () => {
    const property = fc.property(
      fc.nat(),
      fc.array(fc.nat(), { maxLength: 12 }),
      fc.boolean(),
      (index, picks, withFaults) => {
        const steps = generateScenario("cuts", index, ALL);
        const cuts = cutsOf(steps);
        const cut = tidy(picks.reduce((draft, pick) => cuts[pick % cuts.length](draft), steps as (Step | undefined)[]));
        for (const smaller of [cut, tidy(project(steps, "a", withFaults))]) {
          expect(smaller.length).to.be.at.most(steps.length);
          expect(tidy(smaller)).to.eql(smaller);
        }
      },
    );
    fc.assert(property, { seed: 1, numRuns: 200 });
  });
});

describe("a finding", () => {
  const breach = { invariant: "some", observed: "thing", pod: "a", at: 0, isTimed: true, isOverdue: false };
  /** Stands for a bug that needs a sidecar, a deletion, and then a restart of the kubelet. */
  const hasBug = (steps: Step[]) =>
    steps.some((step) => step.do === "create" && containersOf(step.plan).some(({ sidecar }) => sidecar)) &&
    /delete,.*restart the kubelet/.test(steps.map((step) => step.do).join());
  const found = () => new Finding({ steps: many().find((steps) => hasBug(steps) && steps.length > 9)!, breach });

  it("is shrunk to the steps that it needs, which are then replayed", async () => {
    const finding = found();
    await finding.investigate(
      async (steps) => ({ sighting: hasBug(steps) ? { steps, breach } : undefined }),
      () => true,
    );

    expect(hasBug(finding.best.steps)).to.equal(true);
    expect(finding.best.steps.length).to.be.at.most(5);
    expect(JSON.stringify(finding.best.steps)).to.not.match(/Probe|preStop|qos/);
    expect(finding).to.deep.include({ isConfirmed: true, isShrunk: true, frequency: { replays: 3, reproduced: 3 } });
  });

  it("keeps its steps when the time for shrinking is up", async () => {
    const finding = found();
    const { steps } = finding.best;
    await finding.investigate(
      async (replayed) => ({ sighting: { steps: replayed, breach } }),
      () => false,
    );

    expect(finding.best.steps).to.eql(steps);
    expect(finding.isShrunk).to.equal(false);
  });

  it("is not confirmed if no replay shows it, and a replay that went wrong does not count", async () => {
    const finding = found();
    let calls = 0;
    await finding.investigate(
      async () => (calls++ === 1 ? undefined : {}),
      () => true,
    );

    expect(finding).to.deep.include({ isConfirmed: false, frequency: { replays: 2, reproduced: 0 } });
  });
});
