import { consistently, eventually, expect, journaled, journaledPod, pods, requiring, useNode } from "nodeproof";
import { finishing, forEachKind, MISSING_IMAGE, POLICIES } from "../support/journaled.js";
import { kubeletPods } from "../support/kubelet-pods.js";
import { CONFORMANCE } from "../support/labels.js";
import { hasAskedForMissingImage, setImages, untilAskedForMissingImage, workloadImage } from "./images.js";

describe("ContainerLifecycle", () => {
  describe("when an image changes,", () => {
    const node = useNode({ ...CONFORMANCE, access: "pods" });

    requiring({ access: "exclusive" }).it("restarts that app container alone, under each restart policy", async () => {
      const containers = [journaled("changed", { preStop: { say: "preStop runs" } }), journaled("main")];
      await Promise.all(
        POLICIES.map(async (restartPolicy) => {
          const pod = await node.run(journaledPod({ initContainers: [finishing("init")], containers, restartPolicy }));
          const { imageID } = await pod.untilContainerRunning("changed");
          await setImages(pod, { changed: pods.otherImage });

          expect(
            (await pod.untilContainerRunning("changed", 1)).imageID,
            `its image under ${restartPolicy}`,
          ).to.not.equal(imageID);
          const journal = await pod.journal.until("changed starts", 2);
          expect(journal.stepsOf("changed"), restartPolicy).to.deep.equal([
            "starts",
            "preStop runs",
            "gets SIGTERM",
            "exits 0",
            "starts",
          ]);
          expect(journal.steps(/^(init|main) /), restartPolicy).to.deep.equal([
            "init starts",
            "init exits 0",
            "main starts",
          ]);
        }),
      );
    });

    for (const restartPolicy of ["Always", "Never"]) {
      it(`uses it at an app container's first start under ${restartPolicy}, and runs no finished init container again`, async () => {
        const initContainers = [finishing("first"), journaled("second", { runs: [["await tell", { exit: 0 }]] })];
        const containers = [journaled("main", { image: MISSING_IMAGE })];
        const pod = await node.submit(journaledPod({ initContainers, containers, restartPolicy }));
        await pod.untilContainerRunning("second");
        await setImages(pod, { first: MISSING_IMAGE, main: workloadImage(node) });
        await pod.resync();
        await pod.journal.tell("second");
        await pod.untilContainerRunning("main");
        await setImages(pod, { second: MISSING_IMAGE });

        // A sync that began before the change may still have asked for the app container's former image.
        const isUntouched = async (): Promise<unknown> =>
          expect(await hasAskedForMissingImage(pod, "initContainers"), "whether a changed one was started").to.equal(
            false,
          );
        await consistently("no init container is started", isUntouched, { until: () => pod.resync(), seconds: 1 });
        expect((await pod.journal.readNow("main")).steps(/ (starts|exits|gets)/)).to.deep.equal([
          "first starts",
          "first exits 0",
          "second starts",
          "second exits 0",
          "main starts",
        ]);
      });
    }

    forEachKind((kind) => {
      for (const [type, versions] of [
        ["liveness", undefined],
        ["startup", ">=1.21"],
      ] as const) {
        requiring({ versions }).it(`takes the new one at a restart after its ${type} probe has failed`, async () => {
          const pod = await node.submit(
            kind.pod([journaled("probed", { probes: { [type]: { results: "-", failureThreshold: 2 } } })]),
          );
          await pod.journal.until("probed gets SIGTERM");
          await setImages(pod, { probed: MISSING_IMAGE });

          await untilAskedForMissingImage(pod);
        });
      }

      it("restarts nothing while the pod terminates", async () => {
        const changed = journaled("changed", {
          preStop: [{ say: "preStop begins" }, "await tell", { say: "preStop ends" }],
        });
        await Promise.all(
          POLICIES.map(async (restartPolicy) => {
            const pod = await node.run(kind.pod([changed], { restartPolicy, terminationGracePeriodSeconds: 90 }));
            const untilEnded = await pod.journal.follow();
            await pod.delete();
            await pod.journal.until("changed preStop begins");
            await setImages(pod, { changed: MISSING_IMAGE });
            await eventually("the kubelet has the new image", async () => {
              const held = (await kubeletPods(node)).find(({ metadata }) => metadata?.uid === pod.uid);
              const { initContainers = [], containers = [] } = held?.spec ?? {};
              expect([...initContainers, ...containers].map(({ image }) => image)).to.include(MISSING_IMAGE);
            });
            await pod.journal.tell("changed");

            expect((await untilEnded()).steps(/^changed (?!is told)/), restartPolicy).to.deep.equal(
              ["starts", "preStop begins", "preStop ends", "gets SIGTERM", "exits 0"].map((step) => `changed ${step}`),
            );
            await pod.untilGone();
            expect(await hasAskedForMissingImage(pod), "whether it was started again").to.equal(false);
          }),
        );
      });
    });
  });
});
