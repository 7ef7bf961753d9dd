import { check, checkEach, journaled, journaledPod, requiring, sidecar, useNode, type Container } from "nodeproof";
import { forEachKind, SIDECARS } from "../support/journaled.js";
import { CONFORMANCE } from "../support/labels.js";

const GRACE = 10;
/** What the kubelet grants after SIGTERM when no grace is left. */
const LEAST_GRACE = 2;

/** A container that ignores SIGTERM, and whose preStop hook takes this long. */
function slow(name: string, seconds: number): Container {
  return journaled(name, { preStop: [{ say: "preStop begins" }, { sleep: seconds }], onTerm: "ignore" });
}

describe("Hooks", () => {
  const node = useNode({ access: "pods" });
  const spec = { terminationGracePeriodSeconds: GRACE };

  forEachKind((kind) => {
    it("counts the time of preStop against the grace period", async () => {
      const hook = GRACE / 2;
      const journal = await (await node.run(kind.pod([slow("hooked", hook)], spec))).journal.throughDeletion();

      check("seconds until SIGTERM", journal.seconds("hooked preStop begins", "hooked gets SIGTERM"), (it) =>
        it.to.be.within(hook, hook + 2),
      );
      // The kubelet's count begins before the hook's process does, and is in whole seconds.
      check("seconds from preStop to the kill", journal.secondsLived("hooked", "hooked preStop begins"), (it) =>
        it.to.be.within(GRACE - 2, GRACE + 2),
      );
    });
  });

  requiring(CONFORMANCE).it(
    "gives up on a preStop hook when the grace period ends, and grants two more seconds",
    async () => {
      const journal = await (
        await node.run(journaledPod({ ...spec, containers: [slow("main", 600)] }))
      ).journal.throughDeletion();

      check("seconds until SIGTERM", journal.seconds("main preStop begins", "main gets SIGTERM"), (it) =>
        it.to.be.within(GRACE - 2, GRACE + 1.5),
      );
      check("seconds from SIGTERM to the kill", journal.secondsLived("main", "main gets SIGTERM"), (it) =>
        it.to.be.within(LEAST_GRACE - 0.8, LEAST_GRACE + 1.5),
      );
    },
  );

  requiring({ versions: ">=1.29", gates: ["PodLifecycleSleepAction"] }).it(
    "cuts a preStop sleep short when the deletion grants less time",
    async () => {
      const containers = [
        journaled("hooked", { lifecycle: { preStop: { sleep: { seconds: 50 } } } }),
        journaled("main"),
      ];
      const journal = await (
        await node.run(journaledPod({ containers, terminationGracePeriodSeconds: 60 }))
      ).journal.throughDeletion(5);

      check("seconds until SIGTERM", journal.seconds("main gets SIGTERM", "hooked gets SIGTERM"), (it) =>
        it.to.be.within(4, 6.5),
      );
    },
  );

  describe("with several sidecars", () => {
    useNode(SIDECARS);

    requiring(CONFORMANCE).it("kills them together when their preStop hooks hang", async () => {
      const names = ["one", "two"];
      const journal = await (
        await node.run(journaledPod({ ...spec, initContainers: names.map((name) => sidecar(slow(name, 600))) }))
      ).journal.throughDeletion();

      checkEach(names, (name) =>
        check(`seconds until ${name} is killed`, journal.secondsLived(name, "main gets SIGTERM"), (it) =>
          it.to.be.within(GRACE + LEAST_GRACE - 1.5, GRACE + LEAST_GRACE + 2.5),
        ),
      );
    });
  });
});
