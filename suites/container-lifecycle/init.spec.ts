import { eventually, expect, journaled, journaledPod, requiring, sidecar, useNode, type Container } from "nodeproof";
import { OWN_CONTAINERS } from "../support/assumptions.js";
import { finishing, MISSING_IMAGE, POLICIES, SIDECARS } from "../support/journaled.js";
import { CONFORMANCE, CONFORMANCE_SMOKE } from "../support/labels.js";
import { setImages, workloadImage } from "./images.js";

describe("ContainerLifecycle", () => {
  const node = useNode({ ...OWN_CONTAINERS, access: "pods" });

  describe("with init containers,", () => {
    requiring({
      ...CONFORMANCE_SMOKE,
      formerTitle: "PodLifecycle runs init containers one at a time and in order, before the others",
    }).it("runs them one at a time and in order, before the app container", async () => {
      const initContainers = ["first", "second"].map((name) =>
        journaled(name, { runs: [[{ sleep: 1 }, { exit: 0 }]] }),
      );
      const pod = await node.submit(journaledPod({ initContainers, restartPolicy: "Never" }));

      expect((await pod.journal.until("main starts")).steps()).to.deep.equal([
        "first starts",
        "first exits 0",
        "second starts",
        "second exits 0",
        "main starts",
      ]);
    });

    requiring({
      ...CONFORMANCE,
      formerTitle:
        "PodLifecycle fails a pod that may not restart when an init container fails, and starts nothing after it",
    }).it("fails a pod that may not restart when one fails, and starts nothing after it", async () => {
      const initContainers = [journaled("failing", { runs: [{ exit: 3 }] }), finishing("later")];
      const pod = await node.submit(journaledPod({ initContainers, restartPolicy: "Never" }));
      await pod.untilPhase("Failed");

      expect(pod.history().status("failing").state?.terminated).to.include({ exitCode: 3 });
      for (const name of ["later", "main"]) expect(pod.history().status(name).containerID, name).to.equal(undefined);
    });

    requiring({
      ...CONFORMANCE,
      formerTitle: "PodLifecycle repeats only the init container that failed, in a pod that restarts",
    }).it("repeats only the one that failed, and none when the app container restarts", async () => {
      const initContainers = [finishing("first"), journaled("flaky", { runs: [{ exit: 1 }, { exit: 0 }] })];
      const containers = [journaled("main", { runs: [{ exit: 1 }, []] })];
      const pod = await node.submit(journaledPod({ initContainers, containers }));

      expect((await pod.journal.until("main starts", 2)).starts()).to.deep.equal([
        "first",
        "flaky",
        "flaky",
        "main",
        "main",
      ]);
    });
  });

  // The kubelet treats an init container under OnFailure as it does under Always.
  for (const [kind, requirements, container, policies] of [
    ["an init container", {}, finishing("blocked"), ["Always", "Never"]],
    ["a sidecar", SIDECARS, sidecar(journaled("blocked")), POLICIES],
  ] as const) {
    describe(`with ${kind} whose image is missing,`, () => {
      useNode(requirements);

      for (const restartPolicy of policies) {
        requiring(CONFORMANCE).it(`waits under ${restartPolicy}, and goes on once the image is changed`, async () => {
          const initContainers = [{ ...container, image: MISSING_IMAGE }];
          const pod = await node.submit(journaledPod({ initContainers, restartPolicy }));
          await eventually("it waits for its image", () =>
            expect(pod.history().status("blocked").state?.waiting?.reason).to.match(/^ErrImage|^ImagePullBackOff$/),
          );
          expect(pod.history().latest().status?.phase, "the phase").to.equal("Pending");
          expect(pod.history().status("main").state?.waiting?.reason, "the app container").to.equal("PodInitializing");
          await setImages(pod, { blocked: workloadImage(node) });
          await pod.untilContainerRunning("main");

          const early = pod
            .history()
            .states()
            .filter(
              ({ spec, status }) =>
                spec?.initContainers?.[0]?.image === MISSING_IMAGE && status?.containerStatuses?.[0]?.containerID,
            );
          expect(early.length, "the updates with an early app container").to.equal(0);
          expect(pod.history().status("blocked").containerID, "its container").to.be.a("string");
        });
      }
    });
  }

  describe("with init containers and sidecars,", () => {
    useNode(SIDECARS);

    /** It fails once, which under Never is final. */
    const failing: Container = journaled("failing", { runs: [{ exit: 3 }, { exit: 0 }] });

    requiring(CONFORMANCE).it(
      "starts each in its turn, and keeps the sidecars running beside the later ones",
      async () => {
        const init = (name: string): Container => journaled(name, { runs: [[{ sleep: 2 }, { exit: 0 }]] });
        // The hook ends only after the script has begun, so the order is that of the kubelet, and not of the scheduler.
        const side = (name: string): Container => sidecar(journaled(name, { postStart: [] }));
        const initContainers = [init("first"), side("one"), init("second"), side("two")];
        const pod = await node.run(journaledPod({ initContainers, restartPolicy: "Never" }));

        expect((await pod.journal.until("main starts")).steps()).to.deep.equal([
          "first starts",
          "first exits 0",
          "one starts",
          "second starts",
          "second exits 0",
          "two starts",
          "main starts",
        ]);
        for (const name of ["one", "two"]) expect(await pod.untilContainerRunning(name)).to.include({ started: true });
      },
    );

    for (const restartPolicy of ["Always", "OnFailure"]) {
      requiring(CONFORMANCE).it(
        `repeats a failed init container under ${restartPolicy}, beside an earlier sidecar and before a later one`,
        async () => {
          const initContainers = [
            sidecar(journaled("earlier", { postStart: [] })),
            failing,
            sidecar(journaled("later", { postStart: [] })),
          ];
          const journal = await (
            await node.submit(journaledPod({ initContainers, restartPolicy }))
          ).journal.until("main starts");

          expect(journal.starts()).to.deep.equal(["earlier", "failing", "failing", "later", "main"]);
          expect(journal.stepsOf("earlier"), "the earlier sidecar").to.deep.equal(["starts"]);
        },
      );
    }

    requiring(CONFORMANCE).it(
      "fails the pod under Never when an init container fails, stops an earlier sidecar and starts no later one",
      async () => {
        const initContainers = [sidecar(journaled("earlier", { postStart: [] })), failing, sidecar(journaled("later"))];
        const pod = await node.submit(
          journaledPod({ initContainers, restartPolicy: "Never", terminationGracePeriodSeconds: 5 }),
        );
        await pod.untilPhase("Failed");

        const journal = await pod.journal.until("earlier exits");
        expect(journal.starts()).to.deep.equal(["earlier", "failing"]);
        journal.expectOrder("failing exits 3", "earlier gets SIGTERM");
        for (const name of ["later", "main"]) expect(pod.history().status(name).containerID, name).to.equal(undefined);
      },
    );
  });
});
