import { check, expect, journaled, journaledPod, requiring, sidecar, useNode, type Container } from "nodeproof";
import { OWN_CONTAINERS } from "../support/assumptions.js";
import { SIDECARS } from "../support/journaled.js";
import { CONFORMANCE } from "../support/labels.js";
import { PATIENT } from "../support/manifests.js";
import { finalPhase } from "./final-phase.js";

/** They are stopped from the last to the first. */
const TROUBLED: Container[] = [
  journaled("stubborn", { onTerm: "ignore", postStart: [] }),
  journaled("hooked", { preStop: { exit: 1 } }),
  journaled("failing", { onTerm: { exit: 3 }, postStart: [] }),
].map((container) => sidecar(container));

describe("ContainerLifecycle", () => {
  describe("when a pod with sidecars ends,", () => {
    const node = useNode({ ...OWN_CONTAINERS, ...SIDECARS, access: "pods" });
    const spec = { restartPolicy: "Never", terminationGracePeriodSeconds: 6 };

    for (const [how, actions] of [
      ["completes", { exit: 0 }],
      ["is deleted", []],
    ] as const) {
      requiring(CONFORMANCE).it(
        `lets one that ${how} succeed although a sidecar fails, a hook fails and another sidecar overruns`,
        async () => {
          const containers = [journaled("main", { runs: [actions] })];
          const pod = await node.submit(journaledPod({ ...spec, initContainers: TROUBLED, containers }));
          await pod.journal.until("main starts");
          if (how === "completes") await pod.untilPhase("Succeeded");
          await pod.delete();

          expect(await finalPhase(pod)).to.equal("Succeeded");
          const codes = ["failing", "stubborn"].map((name) => pod.history().status(name).state?.terminated?.exitCode);
          expect(codes, "the exit codes of the sidecars").to.deep.equal([3, 137]);
          await pod.untilEvent("FailedPreStopHook");
        },
      );
    }

    for (const [what, preStop] of [
      ["app container", undefined],
      ["app container with a hook that hangs", { sleep: 600 }],
    ] as const) {
      requiring(CONFORMANCE).it(
        `fails one whose ${what} overruns the grace period, and still sends the sidecar SIGTERM`,
        async () => {
          const containers = [journaled("main", { preStop, onTerm: "ignore" })];
          const pod = await node.run(
            journaledPod({ ...spec, initContainers: [sidecar(journaled("side"))], containers }),
          );
          const journal = await pod.journal.throughDeletion();

          expect(journal.count("side gets SIGTERM"), "the sidecar's signals").to.equal(1);
          expect(await finalPhase(pod)).to.equal("Failed");
          expect(pod.history().status("main").state?.terminated, "the app container").to.include({ exitCode: 137 });
        },
      );
    }

    it("stops the sidecars of one that completes in reverse order, each after its preStop hook", async () => {
      const side = (name: string): Container =>
        sidecar(journaled(name, { preStop: { say: "preStop runs" }, onTerm: [{ sleep: 1 }, { exit: 0 }] }));
      const containers = [journaled("main", { runs: [[{ await: "two starts" }, { exit: 0 }]] })];
      const pod = await node.submit(
        journaledPod({
          ...spec,
          terminationGracePeriodSeconds: 60,
          initContainers: [side("one"), side("two")],
          containers,
        }),
      );
      const journal = await pod.journal.until("one exits");

      journal.expectOrder("main exits 0", "two preStop runs", "two gets SIGTERM", "two exits 0", "one gets SIGTERM");
      journal.expectOrder("main exits 0", "one preStop runs", "one gets SIGTERM");
    });

    for (const [stage, blocker] of [
      ["an init container runs", journaled("blocker")],
      [
        "a sidecar's startup probe has not passed",
        sidecar(journaled("blocker", { probes: { startup: { ...PATIENT, results: "-" } } })),
      ],
    ] as const) {
      requiring(CONFORMANCE).it(
        `stops the sidecars at once, and starts no other, if it is deleted while ${stage}`,
        async () => {
          const initContainers = [sidecar(journaled("earlier")), blocker, sidecar(journaled("later"))];
          const pod = await node.submit(journaledPod({ initContainers, terminationGracePeriodSeconds: 25 }));
          await pod.untilContainerRunning("blocker");
          const untilEnded = await pod.journal.follow();
          // The journal's own clock marks the deletion.
          await pod.journal.tell("earlier");
          await pod.delete();
          const journal = await untilEnded();

          expect(
            journal.count("blocker gets SIGTERM"),
            "the signals of the container that held up the others",
          ).to.equal(1);
          check(
            "seconds until the first sidecar gets SIGTERM",
            journal.seconds("earlier is told", "earlier gets SIGTERM"),
            (it) => it.to.be.below(8),
          );
          expect(await finalPhase(pod)).to.equal("Failed");
          expect(
            pod
              .history()
              .statuses("later")
              .concat(pod.history().statuses("main"))
              .filter(({ containerID }) => containerID),
            "later containers",
          ).to.deep.equal([]);
        },
      );
    }
  });
});
