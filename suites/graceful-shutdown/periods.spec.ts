import {
  check,
  checkEach,
  eventually,
  requiring,
  useNode,
  uniqueName,
  witness,
  type Journal,
  type PodOptions,
  type Witness,
} from "nodeproof";
import { announceShutdown, watchForShutdown, WITH_LOGIND } from "./logind.js";

const [REGULAR_SECONDS, CRITICAL_SECONDS] = [11, 6];
const PERIODS = {
  shutdownGracePeriod: `${REGULAR_SECONDS + CRITICAL_SECONDS}s`,
  shutdownGracePeriodCriticalPods: `${CRITICAL_SECONDS}s`,
};
const LONG_GRACE = 200;
const SIGTERM = "main gets SIGTERM";

/** The record of SIGTERM may be a little late, and the runtime's SIGKILL more so. Any other period is 5 s or more away. */
function checkPeriod(whose: string, journal: Journal, seconds: number): void {
  check(`seconds of grace of ${whose}`, journal.secondsLived("main", SIGTERM), (it) =>
    it.to.be.within(seconds - 1, seconds + 3),
  );
}

/** The first group's period runs from the announcement, however long its SIGTERM takes to arrive. */
function checkOrder(announcedAt: number, earlier: Journal, later: Journal, seconds: number): void {
  check("seconds until the second group's SIGTERM", later.at(SIGTERM) - announcedAt, (it) =>
    it.to.be.at.least(seconds),
  );
  check("seconds between two groups' SIGTERM", later.at(SIGTERM) - earlier.at(SIGTERM), (it) =>
    it.to.be.within(0, seconds + 4),
  );
}

describe("GracefulShutdown", () => {
  const node = useNode(WITH_LOGIND);

  async function runWitness(gracePeriod: number, options?: PodOptions): Promise<Witness> {
    const made = await witness(node, gracePeriod, options);
    await node.run(made.manifest);
    await made.untilListening();
    return made;
  }

  async function lifeOf(each: Witness): Promise<Journal> {
    await eventually("the witness is dead", each.expectDead);
    return each.journal();
  }

  it("ends regular pods and then critical ones, each within its share of the period", async () => {
    await watchForShutdown(node, PERIODS);
    const all = await Promise.all([
      runWitness(LONG_GRACE),
      runWitness(3),
      runWitness(LONG_GRACE, { spec: { priorityClassName: "system-node-critical" } }),
    ]);
    const announcedAt = await announceShutdown(node);
    const [regular, brief, critical] = [await lifeOf(all[0]), await lifeOf(all[1]), await lifeOf(all[2])];

    checkEach(
      [
        (): void => checkPeriod("a regular pod", regular, REGULAR_SECONDS),
        (): void => checkPeriod("a pod that asks for less", brief, 3),
        (): void => checkPeriod("a critical pod", critical, CRITICAL_SECONDS),
        (): void => checkOrder(announcedAt, regular, critical, REGULAR_SECONDS),
      ],
      (one) => one(),
    );
  });

  requiring({ versions: ">=1.24", labels: ["GracefulNodeShutdownBasedOnPodPriority"] }).it(
    "ends pods by rising priority, each in the period of the range that it falls in",
    async () => {
      const periods = [
        { priority: 0, shutdownGracePeriodSeconds: 5 },
        { priority: 1000, shutdownGracePeriodSeconds: 100 },
        { priority: 2000, shutdownGracePeriodSeconds: 10 },
      ];
      await watchForShutdown(node, { shutdownGracePeriodByPodPriority: periods });
      const withPriority = async (value: number): Promise<Witness> => {
        const name = uniqueName("nodeproof");
        await node.create("/apis/scheduling.k8s.io/v1/priorityclasses", { metadata: { name }, value });
        return runWitness(LONG_GRACE, { spec: { priorityClassName: name } });
      };
      const both = await Promise.all([withPriority(999), withPriority(5000)]);
      const announcedAt = await announceShutdown(node);
      const [low, high] = [await lifeOf(both[0]), await lifeOf(both[1])];

      checkPeriod("the pod of low priority", low, 5);
      checkPeriod("the pod of high priority", high, 10);
      // The range that has no pod takes no time.
      checkOrder(announcedAt, low, high, 5);
    },
  );
});
