import {
  check,
  eventually,
  expect,
  isReady,
  PATIENT,
  pods,
  requiring,
  untilReady,
  useNode,
  type Container,
} from "nodeproof";
import { CONFORMANCE } from "../support/labels.js";
import { setImages } from "./images.js";
import {
  asSidecar,
  awaitWord,
  finishing,
  journaled,
  journaledPod,
  results,
  run,
  SIDECARS,
  submit,
} from "./journal/index.js";

describe("ContainerLifecycle", () => {
  describe("after a lost sandbox,", () => {
    const node = useNode({ labels: ["Disruptive"] });

    it("is Pending while its init containers run again, and then Ready with the same emptyDir", async () => {
      const initContainers = [
        journaled("first", { runs: ["exit 0", `${awaitWord("first")}; exit 0`] }),
        finishing("second"),
      ];
      const pod = await run(node, journaledPod({ initContainers }));
      await pod.until("main starts");
      await pod.pod.loseSandbox();
      const initialising = await eventually("the first init container runs again", () => {
        expect(pod.status("first").state).to.have.property("running");
        return pod.latest();
      });
      await pod.tell("first");

      expect((await pod.until("main starts", 2)).starts()).to.deep.equal([
        "first",
        "second",
        "main",
        "first",
        "second",
        "main",
      ]);
      await pod.untilRunning("main", 1);
      await untilReady(pod.pod);
      expect(isReady(initialising), "whether it was ready meanwhile").to.equal(false);
      check("the phase while an init container runs again", initialising.status?.phase, (it) => it.to.equal("Pending"));
    });

    it("runs no container again under Never, and only the unfinished one under OnFailure", async () => {
      const containers = [finishing("done"), journaled("main")];
      const onFailure = await submit(node, journaledPod({ containers, restartPolicy: "OnFailure" }));
      const never = await run(node, journaledPod({ restartPolicy: "Never" }));
      await onFailure.until("main starts");
      await eventually("one has finished", () => expect(onFailure.status("done").state).to.have.property("terminated"));
      for (const { pod } of [never, onFailure]) await pod.loseSandbox();

      await never.untilPhase("Failed");
      expect(await never.pod.containerStatus(), "under Never").to.include({ restartCount: 0 });
      await onFailure.untilRunning("main", 1);
      expect((await onFailure.until("main starts", 2)).starts(), "under OnFailure").to.have.members([
        "done",
        "main",
        "main",
      ]);
      expect(onFailure.status("done"), "the finished container").to.include({ restartCount: 0 });
    });

    requiring({ ...SIDECARS, labels: [...CONFORMANCE.labels, "SidecarContainers"] }).it(
      "starts init containers and sidecars again in order, from an image that changed meanwhile",
      async () => {
        const init = (name: string): Container => journaled(name, { runs: ["pause 1; exit 0"] });
        const side = journaled("side", { probes: { startup: { ...PATIENT, answer: results("+--+") } } });
        const pod = await run(node, journaledPod({ initContainers: [init("first"), asSidecar(side), init("second")] }));
        await pod.until("main starts");
        const { imageID } = pod.status("side");
        await node.kubelet.stop();
        await setImages(pod, { side: pods.otherImage });
        await pod.pod.loseSandbox();

        const again = (await pod.until("main starts", 2)).after("main starts");
        expect(again.steps(/ (starts|exits|gets|startup probe passes)/)).to.deep.equal([
          "first starts",
          "first exits 0",
          "side starts",
          "side startup probe passes",
          "second starts",
          "second exits 0",
          "main starts",
        ]);
        await untilReady(pod.pod);
        expect(pod.status("side").imageID, "the sidecar's image").to.not.equal(imageID);
      },
    );
  });
});
