import {
  check,
  DISK_BYTES,
  eventually,
  expect,
  NODE_MEMORY,
  nodeTime,
  promptly,
  requiring,
  useNode,
  witness,
  type Requirements,
  type TestPod,
  type Witness,
} from "nodeproof";
import { consume, consumer, runMeasured, untilEvicted } from "../support/consumers.js";
import { checkGrace, GRACE_SECONDS } from "../support/grace.js";
import { EMPTY_DIR_LIMIT } from "../support/storage-limits.js";
import { secondsOf } from "../support/units.js";
import { expectSurvival, PASSES_SECONDS, untilCondition } from "./outcomes.js";

const LONG_GRACE = 20;
/** The kubelet gives every container 2 s, and the runtime then has to kill it. */
const AT_ONCE = 5;
/** For a look at the node's processes from outside. */
const LOOK_SECONDS = 3;
/** Neither the grace period that is due, nor twice that. */
const OTHER_GRACE = 3 * GRACE_SECONDS;
const SOFT_SECONDS = 25;

function softThreshold(gracePeriod: number, evictionMaxPodGracePeriod: number | null = null): Requirements {
  return {
    smallDisk: true,
    kubelet: {
      ...NODE_MEMORY.requirements.kubelet,
      evictionSoft: { "nodefs.available": "32Mi" },
      evictionSoftGracePeriod: { "nodefs.available": `${gracePeriod}s` },
      evictionMaxPodGracePeriod,
    },
  };
}

describe("Eviction", () => {
  const node = useNode();

  /** The witness writes to the node, since the kubelet may remove an evicted pod's log while its process lives. */
  async function doomed(gracePeriod: number, by: "pressure" | "limit"): Promise<Witness & { pod: TestPod }> {
    const own = await witness(
      node,
      gracePeriod,
      by === "limit" ? EMPTY_DIR_LIMIT.options : { volumes: { scratch: {} } },
    );
    const pod = await node.run(own.manifest);
    await own.untilListening();
    await (by === "limit" ? pod.exec(["sh", "-c", EMPTY_DIR_LIMIT.exceed]) : consume(pod, DISK_BYTES));
    return { ...own, pod };
  }

  async function graceGiven(gracePeriod: number, by: "pressure" | "limit" = "pressure"): Promise<number> {
    const { pod, secondsOfGrace } = await doomed(gracePeriod, by);
    const seconds = await secondsOfGrace();
    const { message } = await untilEvicted(pod);
    expect(message).to.match(by === "limit" ? EMPTY_DIR_LIMIT.message : /low on resource: ephemeral-storage/);
    return seconds;
  }

  async function expectNoGrace(by?: "pressure" | "limit"): Promise<void> {
    check("seconds of grace", await graceGiven(LONG_GRACE, by), (it) => it.to.be.below(AT_ONCE));
  }

  requiring(DISK_BYTES.requirements).it("ignores the pod's grace period at a hard threshold", () => expectNoGrace());

  requiring({ labels: ["LocalStorageCapacityIsolation"] }).it("ignores the pod's grace period at a storage limit", () =>
    expectNoGrace("limit"),
  );

  requiring({ versions: ">=1.22", labels: ["LocalStorageCapacityIsolation"] }).it(
    "reports a pod as Failed only once its process is dead",
    async () => {
      const { pod, lives, expectDead } = await doomed(LONG_GRACE, "limit");
      await untilEvicted(pod);
      const lived = await lives();
      await eventually("the process is dead", expectDead);

      check("whether the process outlived the report", lived, (it) => it.to.equal(false));
    },
  );

  // Before 1.22 the kubelet writes the status and kills the pod in one step, in that order.
  requiring({ versions: "<1.22", labels: ["LocalStorageCapacityIsolation"] }).it(
    "kills a pod's process as soon as it has reported the pod as Failed",
    async () => {
      const { pod, expectDead } = await doomed(LONG_GRACE, "limit");
      await untilEvicted(pod);

      await promptly("seconds until the process is dead", AT_ONCE + LOOK_SECONDS, () =>
        eventually("the process is dead", expectDead),
      );
    },
  );

  // The shortest soft grace period is one pass of the loop.
  requiring(softThreshold(1, GRACE_SECONDS)).it(
    "cuts the pod's grace period to evictionMaxPodGracePeriod at a soft threshold",
    async () => checkGrace(await graceGiven(OTHER_GRACE)),
  );

  requiring(softThreshold(1, OTHER_GRACE)).it(
    "keeps a pod's grace period that is below evictionMaxPodGracePeriod at a soft threshold",
    async () => checkGrace(await graceGiven(GRACE_SECONDS)),
  );

  requiring(softThreshold(1)).it("gives no grace period at a soft threshold without evictionMaxPodGracePeriod", () =>
    expectNoGrace(),
  );

  requiring(softThreshold(SOFT_SECONDS)).it("evicts at a soft threshold only after its grace period", async () => {
    const [hog] = await runMeasured(node, consumer());
    await untilCondition(node, "DiskPressure", "False");
    const began = Math.floor(await nodeTime(node));
    await consume(hog, DISK_BYTES);
    await untilCondition(node, "DiskPressure", "True");
    const reported = secondsOf((await node.condition("DiskPressure")).lastTransitionTime);
    await untilEvicted(hog);

    // The grace period begins between these two moments, at most one status period before the second.
    const evicted = secondsOf((await hog.untilEvent("Evicted")).firstTimestamp);
    const { eviction, nodeStatus } = node.periods;
    check("seconds from the write to the eviction", evicted - began, (it) => it.to.be.at.least(SOFT_SECONDS));
    check("seconds from the condition to the eviction", evicted - reported, (it) =>
      it.to.be.within(SOFT_SECONDS - nodeStatus - 1, SOFT_SECONDS + eviction + PASSES_SECONDS),
    );
  });

  requiring(softThreshold(SOFT_SECONDS)).it(
    "evicts nothing for a spike that ends within the soft grace period",
    async () => {
      const [hog] = await runMeasured(node, consumer());
      await consume(hog, DISK_BYTES);
      await untilCondition(node, "DiskPressure", "True");
      await hog.sh("rm /scratch/file");

      // The grace period began before the condition showed, and the first pass after its end would evict.
      await expectSurvival([hog], { seconds: SOFT_SECONDS + node.periods.eviction + PASSES_SECONDS });
    },
  );
});
