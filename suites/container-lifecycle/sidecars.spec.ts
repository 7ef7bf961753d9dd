import { expect, journaled, journaledPod, requiring, sidecar, useNode } from "nodeproof";
import { OWN_CONTAINERS } from "../support/assumptions.js";
import { finishing, POLICIES, SIDECARS } from "../support/journaled.js";
import { CONFORMANCE } from "../support/labels.js";

describe("ContainerLifecycle", () => {
  describe("with a steady sidecar,", () => {
    const node = useNode({ ...OWN_CONTAINERS, ...SIDECARS, access: "pods" });
    const initContainers = [finishing("init"), sidecar(journaled("side", { postStart: [] }))];

    for (const [restartPolicy, code, phase, formerTitle] of [
      ["Never", 0, "Succeeded", "PodLifecycle with a sidecar finishes a pod when its main container is done"],
      ["Never", 1, "Failed"],
      ["OnFailure", 0, "Succeeded"],
    ] as const) {
      requiring({ ...CONFORMANCE, formerTitle }).it(
        `stops it and ends as ${phase} when the app container exits with ${code} under ${restartPolicy}`,
        async () => {
          const containers = [journaled("main", { runs: [[{ sleep: 1 }, { exit: code }]] })];
          const pod = await node.submit(journaledPod({ initContainers, containers, restartPolicy }));
          await pod.untilPhase(phase);

          expect((await pod.journal.until("side exits")).steps(/^(side|main) /)).to.deep.equal([
            "side starts",
            "main starts",
            `main exits ${code}`,
            "side gets SIGTERM",
            "side exits 0",
          ]);
        },
      );
    }

    for (const [restartPolicy, code] of [
      ["OnFailure", 1],
      ["Always", 0],
    ] as const) {
      requiring(CONFORMANCE).it(
        `restarts only the app container when that exits with ${code} under ${restartPolicy}`,
        async () => {
          const containers = [journaled("main", { runs: [{ exit: code }, []] })];
          const pod = await node.submit(journaledPod({ initContainers, containers, restartPolicy }));
          await pod.untilContainerRunning("main", 1);

          const journal = await pod.journal.until("main starts", 2);
          expect(journal.starts()).to.deep.equal(["init", "side", "main", "main"]);
          expect(journal.stepsOf("side"), "the sidecar").to.deep.equal(["starts"]);
        },
      );
    }
  });

  describe("with sidecars that exit,", () => {
    const node = useNode({ ...OWN_CONTAINERS, ...SIDECARS, access: "pods" });

    for (const restartPolicy of POLICIES) {
      requiring(CONFORMANCE).it(
        `restarts them alone under ${restartPolicy} whatever their exit code, while the pod initialises and while it runs`,
        async () => {
          const codes = { zero: 0, one: 1 };
          const sidecars = Object.entries(codes).map(([name, code]) =>
            sidecar(
              journaled(name, {
                runs: [[{ await: "init starts" }, { exit: code }], [{ await: "main starts" }, { exit: code }], []],
              }),
            ),
          );
          const init = journaled("init", {
            runs: [[{ await: ["zero starts", 2] }, { await: ["one starts", 2] }, { exit: 0 }]],
          });
          const pod = await node.submit(journaledPod({ initContainers: [...sidecars, init], restartPolicy }));
          await pod.journal.until("init starts");
          await pod.journal.until("main starts");
          for (const name of Object.keys(codes)) await pod.untilContainerRunning(name, 2);

          expect((await pod.journal.readNow("main")).steps(/^(init|main) /)).to.deep.equal([
            "init starts",
            "init exits 0",
            "main starts",
          ]);
          const phases = pod
            .history()
            .states()
            .map(({ status }) => status?.phase);
          expect([...new Set(phases.slice(phases.indexOf("Running")))], "the phases once it runs").to.deep.equal([
            "Running",
          ]);
        },
      );
    }
  });
});
