import { check, expect, PATIENT, requiring, useNode, type Container } from "nodeproof";
import { CONFORMANCE } from "../support/labels.js";
import { asSidecar, journaled, journaledPod, OUTLIVE, run, SIDECARS, submit } from "./journal/index.js";

/** They are stopped from the last to the first. */
const TROUBLED: Container[] = [
  journaled("stubborn", { onTerm: OUTLIVE, postStart: "" }),
  journaled("hooked", { preStop: "exit 1" }),
  journaled("failing", { onTerm: "exit 3", postStart: "" }),
].map(asSidecar);

describe("ContainerLifecycle", () => {
  describe("when a pod with sidecars ends,", () => {
    const node = useNode({ ...SIDECARS, access: "pods" });
    const spec = { restartPolicy: "Never", terminationGracePeriodSeconds: 6 };

    for (const [how, script] of [
      ["completes", "exit 0"],
      ["is deleted", ""],
    ] as const) {
      requiring(CONFORMANCE).it(
        `lets one that ${how} succeed although a sidecar fails, a hook fails and another sidecar overruns`,
        async () => {
          const containers = [journaled("main", { runs: [script] })];
          const pod = await submit(node, journaledPod({ ...spec, initContainers: TROUBLED, containers }));
          await pod.until("main starts");
          if (how === "completes") await pod.untilPhase("Succeeded");
          await pod.pod.delete();

          expect(await pod.finalPhase()).to.equal("Succeeded");
          const codes = ["failing", "stubborn"].map((name) => pod.status(name).state?.terminated?.exitCode);
          expect(codes, "the exit codes of the sidecars").to.deep.equal([3, 137]);
          await pod.untilEvent("FailedPreStopHook");
        },
      );
    }

    for (const [what, preStop] of [
      ["app container", undefined],
      ["app container with a hook that hangs", "sleep 600"],
    ] as const) {
      requiring(CONFORMANCE).it(
        `fails one whose ${what} overruns the grace period, and still sends the sidecar SIGTERM`,
        async () => {
          const containers = [journaled("main", { preStop, onTerm: OUTLIVE })];
          const pod = await run(
            node,
            journaledPod({ ...spec, initContainers: [asSidecar(journaled("side"))], containers }),
          );
          const journal = await pod.delete();

          expect(journal.count("side gets SIGTERM"), "the sidecar's signals").to.equal(1);
          expect(await pod.finalPhase()).to.equal("Failed");
          expect(pod.status("main").state?.terminated, "the app container").to.include({ exitCode: 137 });
        },
      );
    }

    it("stops the sidecars of one that completes in reverse order, each after its preStop hook", async () => {
      const side = (name: string): Container =>
        asSidecar(journaled(name, { preStop: "say preStop runs", onTerm: "sleep 1; exit 0" }));
      const containers = [journaled("main", { runs: ['awaits "two starts"; exit 0'] })];
      const pod = await submit(
        node,
        journaledPod({
          ...spec,
          terminationGracePeriodSeconds: 60,
          initContainers: [side("one"), side("two")],
          containers,
        }),
      );
      const journal = await pod.until("one exits");

      journal.expectOrder("main exits 0", "two preStop runs", "two gets SIGTERM", "two exits 0", "one gets SIGTERM");
      journal.expectOrder("main exits 0", "one preStop runs", "one gets SIGTERM");
    });

    for (const [stage, blocker] of [
      ["an init container runs", journaled("blocker")],
      [
        "a sidecar's startup probe has not passed",
        asSidecar(journaled("blocker", { probes: { startup: { ...PATIENT, answer: "false" } } })),
      ],
    ] as const) {
      requiring(CONFORMANCE).it(
        `stops the sidecars at once, and starts no other, if it is deleted while ${stage}`,
        async () => {
          const initContainers = [asSidecar(journaled("earlier")), blocker, asSidecar(journaled("later"))];
          const pod = await submit(node, journaledPod({ initContainers, terminationGracePeriodSeconds: 25 }));
          await pod.untilRunning("blocker");
          const untilEnded = await pod.follow();
          // The journal's own clock marks the deletion.
          await pod.tell("earlier");
          await pod.pod.delete();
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
          expect(await pod.finalPhase()).to.equal("Failed");
          expect(
            pod
              .statuses("later")
              .concat(pod.statuses("main"))
              .filter(({ containerID }) => containerID),
            "later containers",
          ).to.deep.equal([]);
        },
      );
    }
  });
});
