import {
  check,
  expect,
  firstExit,
  isReady,
  journaled,
  journaledPod,
  pods,
  requiring,
  sidecar,
  useNode,
  type Container,
} from "nodeproof";
import { finishing, SIDECARS } from "../support/journaled.js";
import { CONFORMANCE, RUNTIME } from "../support/labels.js";
import { PATIENT } from "../support/manifests.js";
import { setImages } from "./images.js";

describe("ContainerLifecycle", () => {
  describe("after a lost sandbox,", () => {
    const node = useNode({ labels: ["Disruptive", ...RUNTIME.labels] });

    it("is Pending while its init containers run again, and then Ready with the same emptyDir", async () => {
      const initContainers = [
        journaled("first", { runs: [{ exit: 0 }, ["await tell", { exit: 0 }]] }),
        finishing("second"),
      ];
      const pod = await node.run(journaledPod({ initContainers }));
      await pod.journal.until("main starts");
      await pod.loseSandbox();
      const initialising = await pod.until("runs its first init container again", ({ status }) =>
        Boolean(status?.initContainerStatuses?.[0]?.state?.running),
      );
      await pod.journal.tell("first");

      expect((await pod.journal.until("main starts", 2)).starts()).to.deep.equal([
        "first",
        "second",
        "main",
        "first",
        "second",
        "main",
      ]);
      await pod.untilContainerRunning("main", 1);
      await pod.untilReady();
      expect(isReady(initialising), "whether it was ready meanwhile").to.equal(false);
      check("the phase while an init container runs again", initialising.status?.phase, (it) => it.to.equal("Pending"));
    });

    it("runs no container again under Never, and only the unfinished one under OnFailure", async () => {
      const containers = [finishing("done"), journaled("main")];
      const onFailure = await node.submit(journaledPod({ containers, restartPolicy: "OnFailure" }));
      const never = await node.run(journaledPod({ restartPolicy: "Never" }));
      await onFailure.journal.until("main starts");
      await firstExit(onFailure, "done");
      for (const pod of [never, onFailure]) await pod.loseSandbox();

      await never.untilPhase("Failed");
      expect(await never.containerStatus(), "under Never").to.include({ restartCount: 0 });
      await onFailure.untilContainerRunning("main", 1);
      expect((await onFailure.journal.until("main starts", 2)).starts(), "under OnFailure").to.have.members([
        "done",
        "main",
        "main",
      ]);
      expect(onFailure.history().status("done"), "the finished container").to.include({ restartCount: 0 });
    });

    requiring({ ...SIDECARS, labels: [...CONFORMANCE.labels, "SidecarContainers"] }).it(
      "starts init containers and sidecars again in order, from an image that changed meanwhile",
      async () => {
        const init = (name: string): Container => journaled(name, { runs: [[{ sleep: 1 }, { exit: 0 }]] });
        const side = journaled("side", { probes: { startup: { ...PATIENT, results: "+--+" } } });
        const pod = await node.run(journaledPod({ initContainers: [init("first"), sidecar(side), init("second")] }));
        await pod.journal.until("main starts");
        const { imageID } = pod.history().status("side");
        await node.kubelet.stop();
        await setImages(pod, { side: pods.otherImage });
        await pod.loseSandbox();

        const again = (await pod.journal.until("main starts", 2)).after("main starts");
        expect(again.steps(/ (starts|exits|gets|startup probe passes)/)).to.deep.equal([
          "first starts",
          "first exits 0",
          "side starts",
          "side startup probe passes",
          "second starts",
          "second exits 0",
          "main starts",
        ]);
        await pod.untilReady();
        expect(pod.history().status("side").imageID, "the sidecar's image").to.not.equal(imageID);
      },
    );
  });
});
