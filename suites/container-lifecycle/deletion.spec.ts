import { expect, journaled, journaledPod, promptly, requiring, useNode, witness, type Container } from "nodeproof";
import { OWN_CONTAINERS } from "../support/assumptions.js";
import { checkGrace, GRACE_SECONDS } from "../support/grace.js";
import { MISSING_IMAGE, POLICIES } from "../support/journaled.js";
import { CONFORMANCE, CONFORMANCE_SMOKE } from "../support/labels.js";
import { finalPhase } from "./final-phase.js";
import { untilAskedForMissingImage } from "./images.js";

/** From 1.27 a deleted pod gets a final phase. */
const FINAL_PHASE = { ...CONFORMANCE, versions: ">=1.27" };

describe("ContainerLifecycle", () => {
  describe("on deletion,", () => {
    const node = useNode({ ...OWN_CONTAINERS, access: "pods" });

    for (const restartPolicy of POLICIES) {
      for (const [exitCode, phase] of [
        [0, "Succeeded"],
        [3, "Failed"],
      ] as const) {
        const isFormer = restartPolicy === "Always" && exitCode !== 0;
        const formerTitle = isFormer
          ? "PodLifecycle on deletion gives a pod a final phase before it is removed"
          : undefined;

        requiring({ ...FINAL_PHASE, formerTitle }).it(
          `ends a pod as ${phase} whose container exits with ${exitCode} under ${restartPolicy}`,
          async () => {
            const pod = await node.submit(
              journaledPod({ containers: [journaled("main", { onTerm: { exit: exitCode } })], restartPolicy }),
            );
            await pod.journal.until("main starts");
            await pod.delete();

            expect(await finalPhase(pod)).to.equal(phase);
            expect(pod.history().status("main").state?.terminated).to.include({ exitCode });
            expect(pod.history().status("main")).to.include({ restartCount: 0, ready: false });
          },
        );
      }
    }

    requiring(FINAL_PHASE).it("ends a pod as Failed that is still Pending for its image", async () => {
      const pod = await node.submit(journaledPod({ containers: [journaled("main", { image: MISSING_IMAGE })] }));
      await untilAskedForMissingImage(pod);
      await pod.delete();

      expect(await finalPhase(pod)).to.equal("Failed");
    });

    requiring({ versions: ">=1.27" }).it("ends a pod as Failed that waits in a crash loop", async () => {
      const pod = await node.submit(journaledPod({ containers: [journaled("main", { runs: [{ exit: 3 }] })] }));
      await pod.untilEvent("BackOff");
      await pod.delete();

      expect(await finalPhase(pod)).to.equal("Failed");
    });

    requiring(CONFORMANCE).it("removes a pod that waits for a missing Secret within seconds", async () => {
      const main = journaled("main", { volumeMounts: [{ name: "late", mountPath: "/late" }] });
      const pod = await node.submit(
        journaledPod({ containers: [main], volumes: [{ name: "late", secret: { secretName: "late" } }] }),
      );
      await pod.untilEvent("FailedMount");
      await pod.delete();

      // A kubelet that first waits for the volume gives up two minutes after the pod's arrival.
      await promptly("seconds until the deleted pod is gone", 30, () => pod.untilGone());
    });

    it("sends SIGTERM to an init container, and starts nothing after it although it exits with 0", async () => {
      const pod = await node.submit(journaledPod({ initContainers: [journaled("init")] }));
      await pod.untilContainerRunning("init");

      expect((await pod.journal.throughDeletion()).steps()).to.deep.equal([
        "init starts",
        "init gets SIGTERM",
        "init exits 0",
      ]);
      await pod.untilGone();
      const started = (await pod.events()).filter(({ reason }) => reason === "Started");
      expect(
        started.map(({ involvedObject }) => involvedObject.fieldPath),
        "the started containers",
      ).to.deep.equal(["spec.initContainers{init}"]);
    });

    requiring(CONFORMANCE_SMOKE).it(
      "sends SIGTERM to all app containers together, and removes the pod as soon as they have exited",
      async () => {
        const waitingFor = (name: string, other: string): Container =>
          journaled(name, { onTerm: [{ await: `${other} gets SIGTERM` }, { exit: 0 }] });
        const containers = [waitingFor("one", "two"), waitingFor("two", "one")];
        const pod = await node.run(journaledPod({ containers, terminationGracePeriodSeconds: 600 }));

        expect((await pod.journal.throughDeletion()).steps(/exits/)).to.have.members(["one exits 0", "two exits 0"]);
        // Older kubelets keep a pod until their next collection of garbage, which comes each minute.
        await promptly("seconds until the pod is gone", 75, () => pod.untilGone());
      },
    );

    requiring({
      ...CONFORMANCE,
      access: "host",
      formerTitle: "PodLifecycle on deletion removes a pod only once its process is dead",
    }).it("removes a pod only once its process is dead", async () => {
      const { manifest, untilListening, expectDead } = await witness(node, 3);
      const pod = await node.run(manifest);
      await untilListening();
      await pod.delete();
      await pod.untilGone();

      await expectDead();
    });

    for (const ofPod of [1, 60]) {
      requiring(CONFORMANCE).it(`grants the grace period of the request in place of the pod's ${ofPod} s`, async () => {
        const containers = [journaled("main", { onTerm: "ignore" })];
        const pod = await node.run(journaledPod({ containers, terminationGracePeriodSeconds: ofPod }));

        checkGrace((await pod.journal.throughDeletion(GRACE_SECONDS)).secondsLived("main", "main gets SIGTERM"));
      });
    }

    it("stops the container of a pod that is removed by force", async () => {
      const pod = await node.run(journaledPod());

      expect((await pod.journal.throughDeletion(0)).steps()).to.include("main gets SIGTERM");
    });
  });
});
