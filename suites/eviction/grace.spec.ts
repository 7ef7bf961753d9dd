import { eventually, expect, requiring, useNode, type Requirements, type TestPod } from "nodeproof";
import { nodeTime } from "../support/node.js";
import { consume, consumer, DISK_BYTES, NO_THRESHOLDS, runMeasured, untilEvicted } from "../support/pressure.js";
import { EMPTY_DIR_LIMIT } from "../support/storage-limits.js";
import { secondsOf } from "../support/units.js";
import { witness, type Witness } from "../support/witness.js";
import { evictionEvent, expectSurvival, untilCondition } from "./outcomes.js";

const LONG_GRACE = 20;
/** The kubelet gives every container 2 s, and the runtime takes its time on a busy host. */
const AT_ONCE = 8;

function softThreshold(gracePeriod: number, evictionMaxPodGracePeriod: number | null = null): Requirements {
  return {
    smallDisk: true,
    kubelet: {
      ...NO_THRESHOLDS,
      evictionSoft: { "nodefs.available": "32Mi" },
      evictionSoftGracePeriod: { "nodefs.available": `${gracePeriod}s` },
      evictionMaxPodGracePeriod,
    },
  };
}

describe("Eviction", () => {
  const node = useNode({ estimate: 22 });

  async function doomedWitness(gracePeriod: number, by: "pressure" | "limit"): Promise<Witness & { pod: TestPod }> {
    const doomed = await witness(
      node,
      gracePeriod,
      by === "limit" ? EMPTY_DIR_LIMIT.options : { volumes: { scratch: {} } },
    );
    const pod = await node.run(doomed.manifest);
    await doomed.untilListening();
    await (by === "limit" ? pod.exec(["sh", "-c", EMPTY_DIR_LIMIT.exceed]) : consume(pod, DISK_BYTES));
    return { ...doomed, pod };
  }

  async function graceGiven(gracePeriod: number, by: "pressure" | "limit" = "pressure"): Promise<number> {
    const { pod, secondsOfGrace } = await doomedWitness(gracePeriod, by);
    const seconds = await secondsOfGrace();
    await untilEvicted(pod);
    return seconds;
  }

  requiring(DISK_BYTES.requirements).it("ignores the pod's grace period at a hard threshold", async () => {
    expect(await graceGiven(LONG_GRACE), "seconds of grace").to.be.below(AT_ONCE);
  });

  it("ignores the pod's grace period at a storage limit", async () => {
    expect(await graceGiven(LONG_GRACE, "limit"), "seconds of grace").to.be.below(AT_ONCE);
  });

  it("reports a pod as Failed only once its process is dead", async () => {
    const { pod, expectDead } = await doomedWitness(LONG_GRACE, "limit");
    await untilEvicted(pod);

    // Before 1.22 the kubelet writes the status and kills the pod in one step, in that order.
    await (node.version.is("<1.22")
      ? eventually("the process dies at once", expectDead, { within: AT_ONCE })
      : expectDead());
  });

  // The shortest soft grace period is one pass of the loop.
  requiring({ ...softThreshold(1, 6), estimate: 32 }).it(
    "cuts the pod's grace period to evictionMaxPodGracePeriod at a soft threshold",
    async () => expect(await graceGiven(LONG_GRACE), "seconds of grace").to.be.within(4.5, 6 + AT_ONCE),
  );

  requiring({ ...softThreshold(1, LONG_GRACE), estimate: 32 }).it(
    "keeps a pod's grace period that is below evictionMaxPodGracePeriod at a soft threshold",
    async () => expect(await graceGiven(6), "seconds of grace").to.be.within(4.5, 6 + AT_ONCE),
  );

  requiring({ ...softThreshold(1), estimate: 28 }).it(
    "gives no grace period at a soft threshold without evictionMaxPodGracePeriod",
    async () => expect(await graceGiven(LONG_GRACE), "seconds of grace").to.be.below(AT_ONCE),
  );

  requiring({ ...softThreshold(15), estimate: 36 }).it(
    "evicts at a soft threshold only after its grace period",
    async () => {
      const [hog] = await runMeasured(node, consumer());
      const began = await nodeTime(node);
      await consume(hog, DISK_BYTES);
      await untilEvicted(hog);

      const event = await evictionEvent(hog);
      expect(secondsOf(event.firstTimestamp) - began, "seconds until the eviction").to.be.at.least(15);
    },
  );

  requiring({ ...softThreshold(25), estimate: 42 }).it(
    "evicts nothing for a spike that ends within the soft grace period",
    async () => {
      const [hog] = await runMeasured(node, consumer());
      await consume(hog, DISK_BYTES);
      await untilCondition(node, "DiskPressure", "True");
      await hog.sh("rm /scratch/file");

      // Three passes take the node past the end of the grace period.
      for (let pass = 0; pass < 3; pass++) await expectSurvival(node, hog);
    },
  );
});
