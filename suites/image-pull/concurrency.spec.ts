import { consistently, expect, present, requiring, useNode, type TestPod } from "nodeproof";
import { podOf, reasonsOf, untilPulling } from "./pulls.js";

/** Several times what a pull of the small image takes. */
const HELD_SECONDS = 4;

describe("ImagePull", () => {
  const node = useNode({ needs: { registry: true } });

  /** Each call of `pullBehind` starts one more pull that hangs on one registry, and then a pull from another. */
  async function twoRegistries(): Promise<{ pullBehind: () => Promise<TestPod>; release: () => Promise<void> }> {
    const [stuck, free] = [await node.startRegistry(), await node.startRegistry()];
    const pairs = await Promise.all(
      [1, 2].map((tag) => Promise.all([stuck.push(`slow:${tag}`), free.push(`quick:${tag}`)])),
    );
    await stuck.pause();
    const pull = async (reference: string): Promise<TestPod> => {
      const pod = await node.submit(podOf(reference, "Always"));
      await untilPulling(pod);
      return pod;
    };
    const pullBehind = async (): Promise<TestPod> => {
      const [slow, quick] = present(pairs.shift(), "another pair of images");
      await pull(slow.reference);
      return pull(quick.reference);
    };
    return { pullBehind, release: () => stuck.resume() };
  }

  /** Shows that pulls go on until this many hang, and no further. */
  async function expectQueuedBehind(hanging: 1 | 2): Promise<void> {
    const { pullBehind, release } = await twoRegistries();
    if (hanging === 2) await (await pullBehind()).untilRunning();
    const pod = await pullBehind();
    const waits = async (): Promise<unknown> => expect(reasonsOf(await pod.events())).to.not.include("Pulled");
    await consistently("the last pull waits", waits, { seconds: HELD_SECONDS });
    await release();
    await pod.untilRunning();
  }

  requiring({ kubelet: { serializeImagePulls: true, maxParallelImagePulls: null } }).it(
    "a serial pull waits for the one before it",
    () => expectQueuedBehind(1),
  );

  requiring({ kubelet: { serializeImagePulls: false, maxParallelImagePulls: null } }).it(
    "a parallel pull overtakes one that hangs",
    async () => {
      const { pullBehind, release } = await twoRegistries();
      await (await pullBehind()).untilRunning();
      await release();
    },
  );

  requiring({ versions: ">=1.27", kubelet: { serializeImagePulls: false, maxParallelImagePulls: 2 } }).it(
    "a pull beyond maxParallelImagePulls waits",
    () => expectQueuedBehind(2),
  );
});
