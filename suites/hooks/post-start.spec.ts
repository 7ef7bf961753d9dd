import { expect, journaled, journaledPod, requiring, useNode } from "nodeproof";
import { forEachKind } from "../support/journaled.js";
import { CONFORMANCE } from "../support/labels.js";
import { PORT } from "../support/requests.js";

describe("Hooks", () => {
  const node = useNode({ access: "pods" });

  forEachKind((kind) => {
    requiring(CONFORMANCE).it(
      "runs postStart after the init containers, and holds back probes and the next container until it ends",
      async () => {
        const hooked = journaled("hooked", {
          postStart: [{ say: "postStart begins" }, { sleep: 3 }, { say: "postStart ends" }],
          probes: { liveness: {} },
        });
        const initContainers = [journaled("init", { runs: [[{ sleep: 1 }, { exit: 0 }]] })];
        const pod = await node.run(kind.pod([hooked], { initContainers, containers: [journaled("main")] }));

        (await pod.journal.until("main starts")).expectOrder(
          "init exits 0",
          "hooked postStart begins",
          "hooked postStart ends",
          "main starts",
        );
        (await pod.journal.until("hooked liveness probe")).expectOrder(
          "hooked postStart ends",
          "hooked liveness probe",
        );
      },
    );

    it("stops it gracefully when postStart fails, and runs the hook again in its next instance", async () => {
      const postStart = {
        if: ["hooked starts", 2],
        then: { say: "postStart passes" },
        else: [{ say: "postStart fails" }, { exit: 1 }],
      } as const;
      const pod = await node.submit(kind.pod([journaled("hooked", { postStart, preStop: { say: "preStop runs" } })]));
      const journal = await pod.journal.until("hooked postStart passes");

      expect(journal.stepsOf("hooked")).to.deep.equal([
        "starts",
        "postStart fails",
        "preStop runs",
        "gets SIGTERM",
        "exits 0",
        "starts",
        "postStart passes",
      ]);
      await pod.untilContainerRunning("hooked", 1);
      await pod.untilEvent("FailedPostStartHook");
    });
  });

  it("fails a pod that may not restart when its HTTP postStart hook finds no server", async () => {
    const main = journaled("main", {
      lifecycle: { postStart: { httpGet: { port: PORT, path: "started" } } },
      onTerm: { exit: 7 },
    });
    // A SIGTERM that comes before the trap is lost, and the container is then killed after the grace period.
    const pod = await node.submit(
      journaledPod({ containers: [main], restartPolicy: "Never", terminationGracePeriodSeconds: 2 }),
    );
    await pod.untilPhase("Failed");

    await pod.untilEvent("FailedPostStartHook");
    expect(await pod.containerStatus()).to.include({ restartCount: 0, ready: false });
  });
});
