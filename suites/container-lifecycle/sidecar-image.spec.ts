import {
  check,
  eventually,
  expect,
  journaled,
  journaledPod,
  pods,
  requiring,
  sidecar,
  useNode,
  type TestPod,
} from "nodeproof";
import { OWN_CONTAINERS } from "../support/assumptions.js";
import { MISSING_IMAGE, POLICIES, SIDECARS } from "../support/journaled.js";
import { CONFORMANCE } from "../support/labels.js";
import { setImages, untilAskedForMissingImage, workloadImage } from "./images.js";

async function untilSidecarRestarts(pod: TestPod): Promise<void> {
  const isStopped = async (): Promise<void> =>
    check(
      "the signals to the sidecar whose image changed",
      (await pod.journal.read("side")).count("side gets SIGTERM"),
      (it) => it.to.be.above(0),
    );
  await eventually("the sidecar is stopped", isStopped, { within: 30 });
}

describe("ContainerLifecycle", () => {
  describe("when a sidecar's image changes,", () => {
    const node = useNode({
      ...OWN_CONTAINERS,
      ...SIDECARS,
      labels: [...CONFORMANCE.labels, "SidecarContainers"],
      access: "pods",
    });

    for (const restartPolicy of POLICIES) {
      it(`restarts it alone while the pod initialises under ${restartPolicy}`, async () => {
        const init = journaled("init", { runs: [[{ await: ["side starts", 2] }, { exit: 0 }]] });
        const pod = await node.submit(
          journaledPod({
            initContainers: [sidecar(journaled("side", { postStart: [] })), init],
            restartPolicy,
            terminationGracePeriodSeconds: 5,
          }),
        );
        await pod.journal.until("init starts");
        await setImages(pod, { side: MISSING_IMAGE });
        await untilSidecarRestarts(pod);
        await untilAskedForMissingImage(pod);
        await setImages(pod, { side: workloadImage(node) });

        expect((await pod.journal.until("main starts")).starts()).to.deep.equal(["side", "init", "side", "main"]);
      });
    }

    for (const [when, policies, labels] of [
      ["under each restart policy", POLICIES, []],
      ["when the kubelet is back from a stop", ["Always"], ["Disruptive"]],
    ] as const) {
      requiring({ access: "exclusive", labels: [...labels] }).it(
        `restarts it alone in a running pod, ${when}`,
        async () => {
          const spec = {
            initContainers: [sidecar(journaled("side"))],
            containers: [journaled("main"), journaled("control")],
          };
          const all = await Promise.all(
            policies.map((restartPolicy) => node.run(journaledPod({ ...spec, restartPolicy }))),
          );
          const before = await Promise.all(all.map((pod) => pod.untilContainerRunning("side")));
          if (labels.length > 0) await node.kubelet.stop();
          for (const pod of all) await setImages(pod, { side: pods.otherImage, control: pods.otherImage });
          if (labels.length > 0) await node.kubelet.start();

          for (const [index, pod] of all.entries()) {
            await pod.untilContainerRunning("control", 1);
            await untilSidecarRestarts(pod);
            expect((await pod.untilContainerRunning("side", 1)).imageID, "its image").to.not.equal(
              before[index]?.imageID,
            );
            expect(
              (await pod.journal.until("side starts", 2)).stepsOf("main"),
              "the unchanged container",
            ).to.deep.equal(["starts"]);
          }
        },
      );
    }
  });
});
