import { eventually, expect, isReady, journaled, journaledPod, requiring, useNode } from "nodeproof";
import { OWN_CONTAINERS } from "../support/assumptions.js";
import { CONFORMANCE } from "../support/labels.js";

describe("ContainerLifecycle", () => {
  const node = useNode({ ...OWN_CONTAINERS, access: "pods" });

  for (const [restartPolicy, restarted, phase] of [
    ["Always", ["zero", "one"], "Running"],
    ["OnFailure", ["one"], "Succeeded"],
    ["Never", [], "Failed"],
  ] as const) {
    requiring(CONFORMANCE).it(
      `judges each container by its own exit code under ${restartPolicy}, and the pod by all of them`,
      async () => {
        const again = restartPolicy === "Always" ? [] : { exit: 0 };
        const containers = [
          journaled("zero", { runs: [{ exit: 0 }, again] }),
          journaled("one", { runs: [{ exit: 1 }, again] }),
          journaled("last", { runs: [["await tell", { exit: 0 }], again] }),
        ];
        const pod = await node.submit(journaledPod({ containers, restartPolicy }));
        for (const name of restarted) await pod.journal.until(`${name} starts`, 2);
        if (restartPolicy !== "Always")
          await pod.until(
            "has two containers that have exited",
            ({ status }) => status?.containerStatuses?.filter(({ state }) => state?.terminated).length === 2,
          );
        await pod.untilContainerRunning("last");
        expect(pod.history().latest().status?.phase, "the phase while one container runs").to.equal("Running");
        await pod.journal.tell("last");
        if (restartPolicy === "Always") await pod.untilContainerRunning("last", 1);
        await pod.untilPhase(phase);

        const starts = (await pod.journal.until("last exits")).starts().filter((name) => name !== "last");
        expect(starts).to.have.members(["zero", "one", ...restarted]);
        await eventually("the status has the restarts and the readiness", () => {
          const counts = ["zero", "one"].map((name) => [name, pod.history().status(name).restartCount]);
          expect(counts, "the restarts").to.deep.equal(
            ["zero", "one"].map((name) => [name, restarted.filter((each) => each === name).length]),
          );
          expect(isReady(pod.history().latest()), "whether the pod is ready").to.equal(phase === "Running");
        });
        if (phase !== "Running")
          expect(pod.history().status("one").state?.terminated).to.include({ exitCode: phase === "Failed" ? 1 : 0 });
      },
    );
  }
});
