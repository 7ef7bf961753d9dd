import { check, consistently, eventually, expect, nodeTime, requiring, useNode, type Registry } from "nodeproof";
import { holdImages, imageNames, type HeldImages } from "../support/held-images.js";

/** The kubelet collects images as it starts and then at this fixed period. The first pass has no disk statistics. */
const PERIOD_SECONDS = 300;
const NEXT_PASS = { within: PERIOD_SECONDS + 60 };
const SLOW = { timeout: PERIOD_SECONDS + 240 };

/** Pressure without filling a disk, which is the host's. */
const ALWAYS_SHORT = { evictionHard: { "imagefs.available": "99.99%" } };

describe("GarbageCollection", () => {
  describe("of images", () => {
    const node = useNode({ needs: { registry: true } });

    /** Puts an image that no container has used on the node. */
    async function unusedImage(registry: Registry): Promise<string> {
      const { reference } = await registry.push("unused:1");
      const hosts = registry.mirrorFile.path.split("/").slice(0, -2).join("/");
      await node.sh('ctr --namespace k8s.io content fetch --hosts-dir "$1" "$2"', hosts, reference);
      expect(await imageNames(node)).to.include(reference);
      return reference;
    }

    async function untilOnlyUnusedGoes(unused: string, held: HeldImages, deadline?: { within: number }): Promise<void> {
      // The kubelet's counter costs less to ask for than the runtime's list, and this may go on for minutes.
      const isGone = async (): Promise<void> => {
        const removals = (await node.metrics()).total("kubelet_runtime_operations_total", {
          operation_type: "remove_image",
        });
        expect(removals, "the kubelet's removals").to.be.above(0);
        expect(await imageNames(node)).to.not.include(unused);
      };
      await eventually("the unused image is gone", isGone, deadline);
      const stay = async (): Promise<unknown> => expect(await imageNames(node)).to.include.members(held.names);
      await consistently("the images in use stay", stay, { seconds: 3 });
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
      const isGone = async (): Promise<unknown> => expect(await imageNames(node)).to.not.include(unused);
      await eventually("it has been removed", isGone, { within: seconds + 90 });

      expect((await nodeTime(node)) - before, "its age in seconds").to.be.above(seconds);
      await untilOnlyUnusedGoes(unused, held);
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

        await untilOnlyUnusedGoes(unused, held, NEXT_PASS);
      },
    );

    describe("with imageMaximumGCAge", () => {
      const labels = ["NodeConformance", "ImageMaximumGCAge"];
      const maximumAge = (age: string): Record<string, unknown> => ({
        imageMaximumGCAge: age,
        imageMinimumGCAge: "1s",
        imageGCHighThresholdPercent: 100,
      });

      requiring({ ...SLOW, versions: ">=1.30", labels: [...labels, "Slow"] }).it(
        "removes an image that has been unused for that long, and counts it",
        async () => {
          const [unused, held] = await Promise.all([node.startRegistry().then(unusedImage), holdImages(node)]);
          await held.reconfigure(maximumAge("1m0s"));
          await untilOnlyUnusedGoes(unused, held, NEXT_PASS);

          const counted = (await node.metrics()).total("kubelet_image_garbage_collected_total", { reason: "age" });
          check("the images that were removed for their age", counted, (it) => it.to.be.above(0));
        },
      );

      requiring({ versions: ">=1.30", labels: [...labels, "Disruptive"] }).it(
        "does not remove an image early when the kubelet restarts",
        async () => {
          const [unused, held] = await Promise.all([node.startRegistry().then(unusedImage), holdImages(node)]);
          await held.reconfigure(maximumAge("1h0m0s"));
          await node.kubelet.restart();

          const stays = async (): Promise<void> =>
            check("whether the image is there", (await imageNames(node)).includes(unused), (it) => it.to.equal(true));
          await consistently("it outlasts the pass at the kubelet's start", stays, { seconds: 5 });
        },
      );
    });
  });
});
