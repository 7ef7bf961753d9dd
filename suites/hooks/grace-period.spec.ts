import { check, checkEach, journaled, journaledPod, requiring, sidecar, useNode, type Container } from "nodeproof";
import { forEachKind, SIDECARS } from "../support/journaled.js";
import { CONFORMANCE } from "../support/labels.js";

/** So long that a busy host's delays stay well short of doubling it. */
const GRACE = 14;

/** A container that ignores SIGTERM, and whose preStop hook takes this long. */
function slow(name: string, seconds: number): Container {
  return journaled(name, { preStop: [{ say: "preStop begins" }, { sleep: seconds }], onTerm: "ignore" });
}

describe("Hooks", () => {
  const node = useNode({ access: "pods" });
  const spec = { terminationGracePeriodSeconds: GRACE };

  forEachKind((kind) => {
    it("counts the time of preStop against the grace period", async () => {
      const journal = await (await node.run(kind.pod([slow("hooked", 11)], spec))).journal.throughDeletion();

      check("seconds until SIGTERM", journal.seconds("hooked preStop begins", "hooked gets SIGTERM"), (it) =>
        it.to.be.within(10, 18),
      );
      check("seconds from preStop to the kill", journal.secondsLived("hooked", "hooked preStop begins"), (it) =>
        it.to.be.within(11, 21),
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
        it.to.be.within(9, 20),
      );
      check("seconds from SIGTERM to the kill", journal.secondsLived("main", "main gets SIGTERM"), (it) =>
        it.to.be.within(0.3, 9),
      );
    },
  );

  requiring({ versions: ">=1.30", labels: ["PodLifecycleSleepAction"] }).it(
    "cuts a preStop sleep short when the deletion grants less time",
    async () => {
      const containers = [
        journaled("hooked", { lifecycle: { preStop: { sleep: { seconds: 50 } } } }),
        journaled("main"),
      ];
      const journal = await (
        await node.run(journaledPod({ containers, terminationGracePeriodSeconds: 60 }))
      ).journal.throughDeletion(8);

      check("seconds until SIGTERM", journal.seconds("main gets SIGTERM", "hooked gets SIGTERM"), (it) =>
        it.to.be.within(5, 15),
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
          it.to.be.within(11, 24),
        ),
      );
    });
  });
});
