import { consistently, expect, pods, requiring, uniqueName, useNode, type Registry, type TestPod } from "nodeproof";
import { fetchImage } from "../support/fetch-image.js";
import { untilWarning } from "../support/starts.js";
import { podOf, reasonsOf } from "./pulls.js";

const TAGS = ["a", "b", "c", "d", "e", "f"];

describe("ImagePull", () => {
  const node = useNode({ needs: { registry: true } });

  /** A pull from `stuck` hangs until it is resumed, and then fails, since it has no image. */
  async function twoRegistries(): Promise<{ stuck: Registry; free: Registry }> {
    const [stuck, free] = [await node.startRegistry(), await node.startRegistry()];
    await stuck.pause();
    return { stuck, free };
  }

  async function pull(reference: string): Promise<TestPod> {
    const pod = await node.submit(podOf(reference, "Always"));
    await pod.untilEvent("Pulling");
    return pod;
  }

  /** Starts one more pull that hangs, and then one from the other registry. */
  async function pullBehind({ stuck, free }: { stuck: Registry; free: Registry }): Promise<TestPod> {
    const name = `app:${uniqueName("tag")}`;
    const [{ reference }] = await Promise.all([free.push(name), pull(stuck.reference(name))]);
    return pull(reference);
  }

  /** Shows that pulls go on until this many hang, and no further. */
  async function expectQueuedBehind(hanging: 1 | 2): Promise<void> {
    const { stuck, free } = await twoRegistries();
    if (hanging === 2) await (await pullBehind({ stuck, free })).untilEvent("Pulled");
    const pod = await pullBehind({ stuck, free });
    const waits = async (): Promise<unknown> => expect(reasonsOf(await pod.events())).to.not.include("Pulled");
    // A pull that did not wait would be over before a later one of the same size, and its event a moment after.
    const laterPull = async (): Promise<void> => fetchImage(node, free, (await free.push("app:later")).reference);
    await consistently("the last pull waits", waits, { until: laterPull, seconds: 2 });
    await stuck.resume();
    await pod.untilRunning();
  }

  requiring({ kubelet: { serializeImagePulls: true, maxParallelImagePulls: null } }).it(
    "a serial pull waits for the one before it",
    () => expectQueuedBehind(1),
  );

  requiring({ kubelet: { serializeImagePulls: false, maxParallelImagePulls: null } }).it(
    "a parallel pull overtakes one that hangs",
    async () => {
      const registries = await twoRegistries();
      await (await pullBehind(registries)).untilRunning();
      await registries.stuck.resume();
    },
  );

  requiring({ versions: ">=1.27", kubelet: { serializeImagePulls: false, maxParallelImagePulls: 2 } }).it(
    "a pull beyond maxParallelImagePulls waits",
    () => expectQueuedBehind(2),
  );

  /** Pulls of missing images end at once, so they follow each other faster than one in a second. */
  async function pullInQuickSuccession(): Promise<TestPod> {
    const registry = await node.startRegistry();
    const containers = TAGS.map((name) =>
      pods.container(name, { image: registry.reference(`missing:${name}`), imagePullPolicy: "Always" }),
    );
    return node.submit(pods.idle({ spec: { containers } }));
  }

  requiring({ kubelet: { registryPullQPS: 1, registryBurst: 1 } }).it(
    "a pull beyond registryPullQPS and registryBurst fails, and says why",
    async () => untilWarning(await pullInQuickSuccession(), "Failed", /pull QPS exceeded/),
  );

  requiring({ kubelet: { registryPullQPS: 0, registryBurst: 1 } }).it(
    "no pull is held to a rate when registryPullQPS is 0",
    async () => {
      const pod = await pullInQuickSuccession();

      for (const tag of TAGS) {
        const { message } = await pod.untilEvent("Failed", new RegExp(`Failed to pull image "[^"]*:${tag}"`));
        expect(message, `why the pull of ${tag} has failed`).to.not.include("QPS");
      }
    },
  );
});
