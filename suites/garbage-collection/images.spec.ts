import { check, consistently, eventually, expect, nodeTime, pods, requiring, useNode, type Registry } from "nodeproof";
import { untilRanked } from "../support/eviction-passes.js";
import { fetchImage } from "../support/fetch-image.js";
import { holdImages, imageNames, type HeldImages } from "../support/held-images.js";
import { CONFORMANCE, RUNTIME } from "../support/labels.js";
import { secondsOf } from "../support/units.js";
import { untilNoneLeft } from "./node-watch.js";

/** The kubelet collects images as it starts and then at this fixed period. The first pass has no disk statistics. */
const PERIOD_SECONDS = 300;
const NEXT_PASS = { within: PERIOD_SECONDS + 60, everySeconds: 4 };
const SLOW = { timeout: PERIOD_SECONDS + 240 };

/** Pressure without filling a disk, which is the host's. */
const ALWAYS_SHORT = { evictionHard: { "imagefs.available": "99.99%" } };

describe("GarbageCollection", () => {
  describe("of images", () => {
    const node = useNode({ ...RUNTIME, needs: { registry: true } });

    /** Puts an image that no container has used on the node. */
    async function unusedImage(registry: Registry): Promise<string> {
      const { reference } = await registry.push("unused:1");
      await fetchImage(node, registry, reference);
      expect(await imageNames(node)).to.include(reference);
      return reference;
    }

    /** Returns the node's time. */
    function untilRemoved(image: string, pace: { within: number; everySeconds: number }): Promise<number> {
      const list = 'ctr --namespace k8s.io images list --quiet "name==\\"$1\\""';
      return untilNoneLeft(node, "the unused image is gone", { list, args: [image], ...pace });
    }

    async function expectInUseKept(held: HeldImages): Promise<void> {
      expect(await imageNames(node), "the images after the pass").to.include.members(held.names);
    }

    it("removes an unused image under disk pressure, once it is imageMinimumGCAge old", async () => {
      const seconds = 2.5 * node.periods.eviction;
      const [registry, held] = await Promise.all([node.startRegistry(), holdImages(node)]);
      await held.reconfigure({ ...ALWAYS_SHORT, imageMinimumGCAge: `${seconds}s` });
      await eventually("the node has DiskPressure", async () =>
        expect((await node.condition("DiskPressure")).status).to.equal("True"),
      );
      const before = await nodeTime(node);
      const unused = await unusedImage(registry);
      const after = await nodeTime(node);
      const removed = await untilRemoved(unused, { within: seconds + 90, everySeconds: 1 });

      // Its age runs from the first pass that finds it, and the first pass after that age removes it.
      check("the image's age in seconds", removed - before, (it) => it.to.be.above(seconds));
      check("the image's age in seconds", removed - after, (it) => it.to.be.below(2 * seconds));
      await untilRanked(node, "imagefs.available");
      await expectInUseKept(held);
    });

    requiring({ ...SLOW, labels: ["Slow"] }).it(
      "removes an unused image above imageGCHighThresholdPercent",
      async () => {
        const [unused, held] = await Promise.all([node.startRegistry().then(unusedImage), holdImages(node)]);
        await held.reconfigure({
          imageGCHighThresholdPercent: 1,
          imageGCLowThresholdPercent: 0,
          imageMinimumGCAge: "1s",
        });
        const began = Math.floor(await nodeTime(node));
        await untilRemoved(unused, NEXT_PASS);

        // No pass can bring the disk down to 0%, and each says so when it has tried every image.
        await eventually("the pass has ended", async () => {
          const events = (await node.events()).filter(({ lastTimestamp }) => secondsOf(lastTimestamp) >= began);
          expect(events.map(({ reason }) => reason)).to.include("FreeDiskSpaceFailed");
        });
        await expectInUseKept(held);
      },
    );

    describe("with imageMaximumGCAge", () => {
      const labels = [...CONFORMANCE.labels, "ImageMaximumGCAge"];
      const maximumAge = (age: string): Record<string, unknown> => ({
        imageMaximumGCAge: age,
        imageMinimumGCAge: "1s",
        imageGCHighThresholdPercent: 100,
      });
      /** Nothing shows the end of a pass for age. It asks less of the runtime than the start of a pod does. */
      const untilPodStarts = (): Promise<unknown> => node.run(pods.idle());

      requiring({ ...SLOW, versions: ">=1.30", labels: [...labels, "Slow"] }).it(
        "removes an image that has been unused for that long, and counts it",
        async () => {
          const [unused, held] = await Promise.all([node.startRegistry().then(unusedImage), holdImages(node)]);
          await held.reconfigure(maximumAge("1m0s"));
          await untilRemoved(unused, NEXT_PASS);
          await consistently("the images in use stay", () => expectInUseKept(held), { until: untilPodStarts });

          const counted = (await node.metrics()).total("kubelet_image_garbage_collected_total", { reason: "age" });
          check("the images that were removed for their age", counted, (it) => it.to.be.above(0));
        },
      );

      requiring({ versions: ">=1.30", labels: [...labels, "Disruptive"] }).it(
        "does not remove an image early when the kubelet restarts",
        async () => {
          const [unused, held] = await Promise.all([node.startRegistry().then(unusedImage), holdImages(node)]);
          await held.reconfigure(maximumAge("1h0m0s"));

          const stays = async (): Promise<void> =>
            check("whether the image is there", (await imageNames(node)).includes(unused), (it) => it.to.equal(true));
          await consistently("it outlasts the pass at the kubelet's start", stays, {
            until: untilPodStarts,
            seconds: 2,
          });
        },
      );
    });
  });
});
