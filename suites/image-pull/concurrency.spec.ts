import { consistently, expect, requiring, useNode, type TestPod } from "nodeproof";
import { podOf, reasonsOf, untilPulling } from "./pulls.js";

/** Several times what a pull of the small image takes. */
const HELD_SECONDS = 4;

describe("ImagePull", () => {
  const node = useNode({ needs: { registry: true }, estimate: 14 });

  /** Starts pulls that hang on one registry, and then a pull from another. */
  async function pullBehind(hanging: number): Promise<{ pod: TestPod; release: () => Promise<void> }> {
    const [stuck, free] = [await node.startRegistry(), await node.startRegistry()];
    const images = await Promise.all(Array.from({ length: hanging }, (_, index) => stuck.push(`slow:${index}`)));
    const { reference } = await free.push("quick:1");
    await stuck.pause();
    await Promise.all(images.map(async (image) => untilPulling(await node.submit(podOf(image.reference, "Always")))));
    const pod = await node.submit(podOf(reference, "Always"));
    await untilPulling(pod);
    return { pod, release: () => stuck.resume() };
  }

  async function expectQueuedBehind(hanging: number): Promise<void> {
    const { pod, release } = await pullBehind(hanging);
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
      const { pod, release } = await pullBehind(1);
      await pod.untilRunning();
      await release();
    },
  );

  requiring({ versions: ">=1.27", kubelet: { serializeImagePulls: false, maxParallelImagePulls: 2 } }).it(
    "a pull beyond maxParallelImagePulls waits",
    () => expectQueuedBehind(2),
  );
});
