import { check, eventually, expect, journaled, journaledPod, requiring, sidecar, useNode } from "nodeproof";
import { forEachKind, POLICIES, SIDECARS } from "../support/journaled.js";
import { CONFORMANCE } from "../support/labels.js";
import { PATIENT } from "../support/manifests.js";

describe("Probes", () => {
  const node = useNode({ access: "pods", versions: ">=1.18" });

  forEachKind((kind) => {
    requiring(CONFORMANCE).it(
      "holds back its liveness probe until its startup probe passes, and acts on it then",
      async () => {
        const probes = { startup: { ...PATIENT, results: "---+" }, liveness: { results: "-+" } };
        const journal = await (
          await node.submit(kind.pod([journaled("probed", { probes })]))
        ).journal.until("probed starts", 2);

        journal.expectOrder("probed startup probe passes", "probed liveness probe fails", "probed gets SIGTERM");
      },
    );

    requiring({ ...CONFORMANCE, versions: ">=1.21" }).it(
      "probes its readiness at once when its startup probe has passed",
      async () => {
        // A kubelet that has just started delays the first run at random. The first instance waits that out, so that the
        // second is a whole period away from the next regular run.
        const probed = journaled("probed", {
          runs: [[{ await: "probed readiness probe" }, { exit: 0 }], []],
          probes: { startup: { ...PATIENT, results: "+--+" }, readiness: { periodSeconds: 30 } },
        });
        const pod = await node.submit(kind.pod([probed]));
        const early = (await pod.journal.until("probed starts", 2))
          .before(["probed starts", 2])
          .count("probed readiness probe");
        const second = (await pod.journal.until("probed readiness probe", early + 1)).after(["probed starts", 2]);

        check("the runs of the startup probe after the restart", second.count("probed startup probe"), (it) =>
          it.to.be.above(0),
        );
        check(
          "seconds until readiness is probed",
          second.seconds("probed startup probe passes", "probed readiness probe"),
          (it) => it.to.be.within(0, 5),
        );
        await eventually("it is ready", () =>
          expect(pod.history().status("probed")).to.include({ ready: true, restartCount: 1 }),
        );
      },
    );
  });

  it("does not run a startup probe that is slower than its period again once it has passed", async () => {
    // The next run is due at once, and races the status. Each container is one more try.
    const names = ["one", "two", "three"];
    const probes = { startup: { first: [{ say: "is asked" }, { sleep: 3 }] }, readiness: {} };
    const containers = names.map((name, index) => journaled(name, { port: 8080 + index, probes }));
    const pod = await node.submit(journaledPod({ containers }));
    for (const name of names) await pod.journal.until(`${name} readiness probe`, 2);
    const journal = await pod.journal.readNow("one");

    check(
      "the most runs of a startup probe",
      Math.max(...names.map((name) => journal.count(`${name} is asked`))),
      (it) => it.to.equal(1),
    );
  });

  describe("for a sidecar,", () => {
    useNode(SIDECARS);

    requiring(CONFORMANCE).it(
      "restarts it when its startup probe reaches the failure threshold, and holds back the app container",
      async () => {
        const side = journaled("side", { probes: { startup: { results: "---+", failureThreshold: 3 } } });
        const journal = await (
          await node.submit(journaledPod({ initContainers: [sidecar(side)] }))
        ).journal.until("main starts");

        journal.expectOrder(
          ["side startup probe fails", 3],
          "side gets SIGTERM",
          ["side starts", 2],
          "side startup probe passes",
          "main starts",
        );
        expect(journal.count("side startup probe fails"), "the failures").to.equal(3);
      },
    );

    for (const restartPolicy of POLICIES.filter((policy) => policy !== "OnFailure")) {
      requiring(restartPolicy === "Always" ? CONFORMANCE : {}).it(
        `starts the app container under ${restartPolicy} although it exited before its startup probe passed`,
        async () => {
          const side = journaled("side", {
            runs: [[{ await: "side startup probe fails" }, { exit: 1 }], []],
            // While the hook runs the status still shows the exit, so that the probe's worker is sure to see it.
            postStart: { if: ["side starts", 2], then: [{ switch: "startup", results: "+" }, { sleep: 3 }] },
            probes: { startup: { ...PATIENT, results: "-" } },
          });
          const pod = await node.submit(journaledPod({ initContainers: [sidecar(side)], restartPolicy }));
          await pod.journal.until("side startup probe passes");

          (await pod.journal.until("main starts")).expectOrder(
            ["side starts", 2],
            "side startup probe passes",
            "main starts",
          );
        },
      );
    }
  });
});
