import { expect } from "chai";
import fc from "fast-check";
import { cutsOf, project, tidy } from "../../../lib/commands/explore/cuts.js";
import { Finding } from "../../../lib/commands/explore/finding.js";
import { abilitiesOf } from "../../../lib/commands/explore/generate/abilities.js";
import { pairsIn } from "../../../lib/commands/explore/generate/features.js";
import { Scenarios } from "../../../lib/commands/explore/generate/scenario.js";
import { gatesInHelp } from "../../../lib/kubelet/help.js";
import { containersOf, MOMENTS, nodePlanOf, OUTAGES, type Step } from "../../../lib/model/scenario.js";
import { KubernetesVersion } from "../../../lib/model/version.js";
import { nextTogether } from "../../../lib/sdk/scenario/player.js";

const GATES = gatesInHelp(`
  kube:PodReadyToStartContainersCondition=true|false (BETA - default=true)
  kube:ResourceHealthStatus=true|false (ALPHA - default=false)
  kube:WinDSR=true|false (BETA - default=true)`);
const on = (version: string, userFields = {}) =>
  abilitiesOf(KubernetesVersion.of(version), GATES, { options: {}, userFields, facts: { cpus: 2 } });
const scenarios = new Scenarios("seed", on("1.34.3"));
let rounds: Step[][] | undefined;
const many = () =>
  (rounds ??= Array.from({ length: scenarios.pairs.length / 3 + 1 }, (_, index) => scenarios.round(index)));

describe("generated scenarios", () => {
  it("are the same for one seed, and differ for another", () => {
    expect(new Scenarios("seed", on("1.34.3")).round(7)).to.eql(scenarios.round(7));
    expect(new Scenarios("other", on("1.34.3")).round(7)).to.not.eql(scenarios.round(7));
  });

  it("aim at every moment, and take every kind of action", () => {
    const steps = many().flat();

    expect(new Set(steps.flatMap(({ at }) => at?.moment ?? []))).to.have.keys(Object.keys(MOMENTS));
    expect(new Set(steps.map((step) => step.do)).size).to.equal(24);
    expect(new Set(steps.flatMap((step) => step.while ?? []))).to.have.keys(Object.keys(OUTAGES));
  });

  it("take up every pair of features, and no pair that cannot be", () => {
    const reached = many().flatMap((steps) =>
      steps.flatMap((step) => (step.do === "create" ? pairsIn({ pod: step.plan, node: nodePlanOf(steps) }) : [])),
    );
    const all = new Set(reached);

    expect(scenarios.pairs.filter((pair) => !all.has(pair))).to.eql([]);
    expect(scenarios.pairs).to.include.members(["spelling decimals with static", "staticCpus with wholeCpu"]);
    expect([...all]).to.not.include.members(["static with volume secret"]);
  });

  it("vary the gates that the kubelet has, and nothing that the user has set", () => {
    const user = {
      kubeReserved: { cpu: "1" },
      topologyManagerPolicy: "none",
      featureGates: { ResourceHealthStatus: true },
    };

    expect(on("1.34.3", user).variants).to.eql([
      { getsSources: true },
      { gates: { PodReadyToStartContainersCondition: false } },
    ]);
  });

  it("share a fault that they meet within a few seconds of each other", () => {
    const restart = { do: "restart the kubelet", pod: "a" } as const;
    const first = { left: [restart], dueAt: 10 };
    const late = { left: [{ do: "delete", pod: "d", while: "the kubelet is stopped" } as const] };
    const other = { left: [{ do: "kill the runtime", pod: "g" } as const], dueAt: 11 };

    expect(nextTogether([first, late, other], 12)).to.eql([]);
    expect(nextTogether([first, { ...late, dueAt: 12 }, other], 12)).to.have.length(2);
    expect(nextTogether([first, late, other], 16)).to.eql([first]);
    expect(nextTogether([first, other], 11)).to.eql([first]);
  });

  it("name only pods and containers that they have created", () => {
    for (const steps of many()) expect(tidy(steps)).to.eql(steps);
  });

  it("use no feature that the cluster lacks", () => {
    const old = new Scenarios("seed", on("1.17.5"));
    const steps = Array.from({ length: 60 }, (_, index) => old.round(index));

    expect(JSON.stringify(steps)).to.not.match(
      /sidecar|resize|startup|creation|podResources|resourceClaim|staticMemory/,
    );
  });

  it("stay well formed under any cuts and projections", () => {
    const property = fc.property(
      fc.nat(),
      fc.array(fc.nat(), { maxLength: 12 }),
      fc.boolean(),
      (index, picks, withFaults) => {
        const steps = many()[index % many().length];
        const cuts = cutsOf(steps);
        const cut = tidy(picks.reduce((draft, pick) => cuts[pick % cuts.length](draft), steps as (Step | undefined)[]));
        for (const smaller of [cut, tidy(project(steps, "a", withFaults))]) {
          expect(smaller.length).to.be.at.most(steps.length);
          expect(tidy(smaller)).to.eql(smaller);
        }
      },
    );
    fc.assert(property, { seed: 1, numRuns: 100 });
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
