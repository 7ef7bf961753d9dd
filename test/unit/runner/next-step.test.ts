import { expect } from "chai";
import fc from "fast-check";
import { boot, cluster, simulate, spec } from "./simulation.js";

const many = (count: number, make) => Array.from({ length: count }, (_, index) => make(index));

describe("the scheduling step, in simulation", () => {
  const crowd = (fields = {}) => {
    const main = cluster(8, { lanes: 48, sharedNodes: 6, ...fields });
    return many(300, (index) => spec(main, "shared", { wait: 1 + (index % 9) }));
  };

  describe("by the measured pressure", () => {
    it("keeps the processor busy, and pods still start in seconds", () => {
      const { busyShare, slowStart } = simulate(crowd());
      expect(busyShare).to.be.above(0.9);
      expect(slowStart).to.be.below(4);
    });

    it("runs more at once on a larger host, and fewer on a slower one", () => {
      const [usual, large, slow] = [{}, { cpus: 8 }, { speed: 0.15 }].map((host) => simulate(crowd(), host));
      expect(large.mostAtOnce).to.be.above(2 * usual.mostAtOnce);
      expect(slow.mostAtOnce).to.be.below(usual.mostAtOnce);
      expect(slow.slowStart).to.be.below(15);
      expect(slow.busyShare).to.be.above(0.85);
    });

    it("makes way for other people's load, and still ends", () => {
      const [usual, beside] = [{}, { foreignTasks: 24 }].map((host) => simulate(crowd(), host));
      expect(beside.mostAtOnce).to.be.below(usual.mostAtOnce);
      expect(beside.started).to.have.length(300);
      expect(beside.slowStart).to.be.below(5);
    });

    it("is not held up by one long wait beside such load", () => {
      const main = cluster(2);
      const jobs = [spec(main, "own", { wait: 300 }), ...many(20, () => spec(main, "shared"))];
      expect(simulate(jobs, { foreignTasks: 24 }).started.at(-1).at).to.be.below(250);
    });

    it("goes by pods' starts where there is no pulse", () => {
      const { slowStart, mostAtOnce } = simulate(crowd(), { hasPulse: false, speed: 0.2 });
      expect(slowStart).to.be.below(15);
      expect(mostAtOnce).to.be.at.most(8);
    });

    it("never passes the limit of lanes", () =>
      expect(simulate(crowd({ lanes: 3 }), { cpus: 64 }).mostAtOnce).to.equal(3));
  });

  describe("among clusters", () => {
    function run(roomForNodes: number, isSmall: boolean) {
      const [main, other] = [cluster(6), cluster(1, { isSmall })];
      const jobs = [boot(main), boot(other), ...many(60, () => spec(main, "own")), spec(other, "own")];
      const { log } = simulate(jobs, { roomForNodes });
      const [first, second] = log.filter((step) => step.do === "boot");
      expect(second.at, "the second boot").to.be.above(first.endedAt);
      return log.some((step) => step.job?.cluster === main && step.at > second.at);
    }

    it("boots a small one beside a large one, but one at a time", () => expect(run(30, true)).to.equal(true));
    it("lets a second large one wait", () => expect(run(30, false)).to.equal(false));
    it("lets one wait for which there is no room", () => expect(run(8, true)).to.equal(false));

    it("runs a spec alone only when the other clusters are gone", () => {
      const [main, other] = [cluster(3), cluster(1, { isSmall: true })];
      const { started } = simulate([spec(main, "own", { alone: true }), spec(other, "own", { wait: 90 })]);
      expect(started[1]).to.deep.include({ beside: [] });
      expect(started[1].job.alone).to.equal(true);
    });
  });

  describe("on a node", () => {
    it("takes the longest first, but keeps specs with equal settings together while there is time", () => {
      const main = cluster(1);
      const jobs = many(40, (index) => spec(main, "own", { key: `${index % 2}`, wait: 5 + index / 10 }));
      const keys = simulate(jobs).started.map(({ job }) => job.key);
      expect(keys.join("")).to.equal("1".repeat(20) + "0".repeat(20));
    });

    it("starts first those that read cAdvisor", () => {
      const main = cluster(1);
      const jobs = many(30, (index) => spec(main, "shared", { wait: index, early: index === 3 }));
      expect(simulate(jobs).started[0].job.early).to.equal(true);
    });

    it("gives replays half of the nodes while the search goes on, by their turns", () => {
      const main = cluster(4, { sharedNodes: 0 });
      const scenario = (replay?: number) => spec(main, "own", { type: "scenario", replay, wait: 60 });
      const { started } = simulate([...many(4, () => scenario()), ...[3, 0, 2, 1].map(scenario)], { cpus: 16 });
      expect(started.slice(0, 4).map(({ job }) => job.replay)).to.eql([0, 1, undefined, undefined]);
    });
  });

  describe("after starvation", () => {
    it("moves a job to a calm node, which it lends if need be", () => {
      const main = cluster(2);
      Object.assign(main.nodes[0], { role: "shared", isStarved: true });
      expect(simulate([spec(main, "shared", { starved: { attempts: 1, since: 0 } })]).started[0].node.name).to.equal(
        "worker2",
      );
    });

    it("waits for calm, and gives up if none comes", () => {
      const run = (calmFrom: number) => {
        const main = cluster(1);
        const onTick = (now: number) => void (main.nodes[0].isStarved = now < calmFrom);
        onTick(0);
        return simulate([spec(main, "own", { starved: { attempts: 1, since: 0 } })], { onTick }).log[0];
      };
      expect(run(100)).to.include({ do: "start", at: 100.25 });
      expect(run(Infinity)).to.include({ do: "give up", forLackOf: "calm", at: 180.25 });
    });

    it("begins nothing else while a job has its third attempt", () => {
      const main = cluster(3);
      const rerun = spec(main, "own", { wait: 30, starved: { attempts: 2, since: 0 } });
      const { started } = simulate([...many(9, () => spec(main, "own", { wait: 40 })), rerun]);
      expect(started[0].job).to.equal(rerun);
      expect(started[1].at).to.be.above(started[0].endedAt);
    });

    it("starts nothing on a node that stands still, and gives up on one that always does", () => {
      const main = cluster(1);
      const onTick = (now: number) => void (main.nodes[0].silentSeconds = now + 1);
      expect(simulate([spec(main, "own")], { onTick }).log.map((step) => step.do)).to.eql(["give up"]);
    });

    it("gives up when every node is broken", () => {
      const main = cluster(1);
      main.nodes[0].role = "broken";
      expect(simulate([spec(main, "own")]).log[0]).to.include({ do: "give up", forLackOf: "nodes" });
    });
  });

  it("runs every job of any mix once, and only in a place that is its due", () => {
    const kinds = fc.record({ isOwn: fc.boolean(), wait: fc.integer({ min: 1, max: 40 }), luck: fc.nat(11) });
    const sizes = fc.tuple(fc.integer({ min: 1, max: 4 }), fc.integer({ min: 1, max: 12 }), fc.nat(2));
    const property = fc.property(fc.array(kinds, { maxLength: 30 }), sizes, (mix, [workers, lanes, sharedNodes]) => {
      const main = cluster(workers, { lanes, sharedNodes, lanesOnANode: 3 });
      const jobs = mix.map(({ isOwn, wait, luck }) =>
        spec(main, isOwn ? "own" : "shared", { wait, key: `${luck % 3}`, alone: isOwn && luck === 0 }),
      );
      const { started, mostAtOnce } = simulate(jobs);
      expect(started.map(({ job }) => job)).to.have.members(jobs);
      expect(mostAtOnce).to.be.at.most(lanes);
      for (const { job, node, beside } of started) {
        const neighbours = beside.filter((other) => other.node === node);
        expect(neighbours.length).to.be.below(job.place === "own" ? 1 : 3);
        expect(neighbours.every((other) => other.job?.place === "shared")).to.equal(true);
        expect(beside.length > 0 && [job, ...beside.map((other) => other.job)].some((it) => it?.alone)).to.equal(false);
      }
    });
    fc.assert(property, { seed: 23, numRuns: 60 });
  });
});
