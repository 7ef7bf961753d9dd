import { expect } from "chai";
import fc from "fast-check";
import { Throttle } from "../../../lib/kube/throttle.js";
import { KubernetesVersion } from "../../../lib/model/version.js";
import { roomLeft, roomOf } from "../../../lib/providers/existing/room.js";
import { forecastOf, planFleet } from "../../../lib/runner/plan/fleet.js";
import { makePlan } from "../../../lib/runner/plan/plan.js";
import { nextFleetStep } from "../../../lib/runner/schedule/fleet-step.js";
import { cluster, spec } from "./simulation.js";

const CALM = { podStartSeconds: 1, host: { cpus: 16, runQueue: 0, lag: 0 } };
const BOUND = { lanes: 64, nodes: 32 };

/** Each node has a number of lanes, and jobs of these seconds. Its set-up takes two. */
function simulate(nodes: { lanes: number; jobs: number[]; pressure?: object }[], bound = BOUND, terminating = 0) {
  const planned = nodes.map(({ lanes, jobs, pressure = CALM }) => {
    const state = cluster(1, { phase: "planned", lanes, lanesOnANode: lanes, size: 1 });
    state.nodes[0]!.role = "shared";
    return { state, pressure, jobs: jobs.map((wait) => spec(state, "shared", { cpu: 0, wait })), admittedAt: [] };
  });
  let [hosts, now] = [[], 0];
  const most = { lanes: 0, nodes: 0 };
  for (; planned.length + hosts.length > 0; now++) {
    if (now > 20_000) throw new Error("a node never got its turn");
    for (;;) {
      const step = nextFleetStep({
        ...{ bound, terminating },
        next: planned[0] && { type: "boot", cluster: planned[0].state },
        hosts: hosts.map(({ state, jobs, pressure, admittedAt }) => ({
          ...{ now, pressure, admittedAt, clusters: [state], roomForNodes: 0, calmPatience: 180 },
          waiting: state.phase === "up" ? jobs : [],
        })),
      });
      if (!step) break;
      if (step.do === "boot") hosts.push(Object.assign(planned.shift()!, { upAt: now + 2 }));
      const host = hosts.find(({ state }) => state === step.job.cluster);
      if (step.do === "boot") host.state.phase = "booting";
      else step.node.running.push(Object.assign(step.job, { endsAt: now + step.job.estimate }));
      host.jobs = host.jobs.filter((job) => job !== step.job);
      host.admittedAt.push(now);
    }
    most.nodes = Math.max(most.nodes, hosts.length);
    most.lanes = Math.max(most.lanes, hosts.flatMap(({ state }) => state.nodes[0].running).length);
    for (const { state, upAt } of hosts) {
      if (now + 1 >= upAt) state.phase = "up";
      state.nodes[0].running = state.nodes[0].running.filter(({ endsAt }) => endsAt > now + 1);
    }
    hosts = hosts.filter(({ state, jobs }) => jobs.length + state.nodes[0].running.length > 0);
  }
  return { seconds: now, most };
}

describe("a fleet", () => {
  const alike = (count: number, lanes: number, jobs: number[]) =>
    Array.from({ length: count }, () => ({ lanes, jobs }));
  const jobs = [30, ...Array(31).fill(10)];

  describe("in simulation", () => {
    const one = simulate(alike(1, 8, jobs)).seconds;

    it("takes the time of one node while it is within the bound, and more only in proportion", () => {
      expect(simulate(alike(8, 8, jobs))).to.eql({ seconds: one, most: { lanes: 64, nodes: 8 } });
      expect(simulate(alike(20, 8, jobs), { ...BOUND, lanes: 160 }).seconds).to.equal(one);
      expect(simulate(alike(40, 8, jobs)).seconds).to.be.at.most(5 * one);
    });

    it("gives the lanes that a long last spec leaves idle to the next node", () =>
      expect(simulate(alike(2, 4, [100, 1, 1, 1]), { lanes: 5, nodes: 5 }).seconds).to.be.below(110));

    it("holds back only the node that is under pressure", () => {
      const pressed = { lanes: 8, jobs: [5, 5, 5], pressure: { host: { cpus: 2, runQueue: 40, lag: 0.5 } } };
      expect(simulate([pressed]).most.lanes).to.equal(1);
      expect(simulate([pressed, ...alike(1, 8, jobs)])).to.eql({ seconds: one, most: { lanes: 9, nodes: 2 } });
    });

    it("goes on with one node at a time while the cluster is behind with its namespaces", () =>
      expect(simulate(alike(3, 8, [1]), BOUND, 1000).most.nodes).to.equal(1));

    it("ends, and never passes its bound", () => {
      const node = fc.record({
        lanes: fc.integer({ min: 1, max: 8 }),
        jobs: fc.array(fc.integer({ min: 1, max: 9 }), { minLength: 1 }),
      });
      const bounds = fc.record({ lanes: fc.integer({ min: 1, max: 20 }), nodes: fc.integer({ min: 1, max: 5 }) });
      const holds = fc.property(fc.array(node, { minLength: 1 }), bounds, (nodes, bound) => {
        const { most } = simulate(nodes, bound);
        return most.lanes <= bound.lanes && most.nodes <= bound.nodes;
      });
      fc.assert(holds, { seed: 1, numRuns: 50 });
    });
  });

  describe("when it is planned", () => {
    const existing = { kubeconfig: { file: "" } };
    const declared = (access: string, count: number) =>
      Array.from({ length: count }, (_, index) => ({
        ...{ suite: access, title: `${access} ${index}`, file: "" },
        requirements: [{ access, estimate: 26 }],
      }));
    const specs = [...declared("pods", 48), ...declared("host", 2), ...declared("exclusive", 100)];
    const planOf = (freePods: number[], shard?: object) => {
      const version = KubernetesVersion.of("1.34.3");
      const targets = freePods.map((pods, index) => ({ id: `n${index}`, version, node: {}, free: { pods } }));
      return makePlan(specs, targets, { repeat: 1, existing, shard });
    };

    it("says what will run, and that few free pod slots or many nodes take longer", () => {
      expect(forecastOf(planOf([100, 100]), { existing, surface: false })).to.equal(
        "96 of 300 specs will run, on 2 nodes, in about 4 min. That leaves out 200 that need a node of their own, 4 that need --allow-host-access.",
      );
      expect(forecastOf(planOf([10]), { existing, surface: false })).to.include("in about 13 min");
      expect(forecastOf(planOf(Array(16).fill(100)), { existing, surface: false })).to.include("in about 7 min");
    });

    it("divides --lanes among the nodes", () => {
      const sharesOf = (nodes: number, lanes?: number) =>
        planFleet(planOf(Array(nodes).fill(100)), { existing, lanes, surface: false }).nodes[0]!.share;
      expect([sharesOf(1), sharesOf(1, 16), sharesOf(3, 12), sharesOf(3, 2), sharesOf(20, 160)]).to.eql([
        8, 16, 6, 2, 8,
      ]);
    });

    it("gives shards equal parts of what will run, and of the lanes of a node that they share", () => {
      const shards = [1, 2].map((index) => planOf([100, 100, 100], { index, total: 2 }));
      const parts = shards.map((plan) =>
        planFleet(plan, { existing, surface: false })
          .nodes.map((it) => `${it.target.id} ${it.specs.length} ${it.share}`)
          .sort(),
      );
      expect(parts).to.eql([
        ["n0 48 8", "n1 24 4"],
        ["n1 24 4", "n2 48 8"],
      ]);
      const all = shards.flatMap((plan) => plan.specs.map((each) => `${each.case.target} ${each.case.id}`));
      expect([all.length, new Set(all).size]).to.eql([450, 450]);
    });
  });

  it("counts a node's room as its kubelet does", () => {
    const asking = (cpu: string, more = {}) => ({ resources: { requests: { cpu } }, ...more });
    const pods = [
      { spec: { containers: [asking("9")] }, status: { phase: "Succeeded" } },
      { spec: { initContainers: [asking("1", { restartPolicy: "Always" }), asking("2")], containers: [asking("1")] } },
      { spec: { ...asking("2"), containers: [asking("1")], overhead: { cpu: "500m", memory: "1Gi" } } },
    ];
    const whole = roomOf({ pods: "10", cpu: "8", memory: "3Gi" });
    expect(roomLeft(whole, pods)).to.eql({ pods: 8, cpu: 2.5, memory: 2 ** 31 });
  });

  it("sends requests at the rate of the shares that are granted, after a burst of ten seconds' worth", () => {
    const throttle = new Throttle();
    const lastWait = (count: number, now: number) => Array.from({ length: count }, () => throttle.book(now)).at(-1);
    expect(lastWait(1000, 0)).to.equal(0);
    const [giveBack] = [throttle.grant(10), throttle.grant(10)];
    expect([lastWait(200, 0), lastWait(20, 0)]).to.eql([0, 1000]);
    giveBack();
    giveBack();
    expect(lastWait(110, 60_000)).to.equal(1000);
  });
});
