import { check, eventually, expect, isReady, journaled, journaledPod, requiring, useNode } from "nodeproof";
import { OWN_CONTAINERS } from "../support/assumptions.js";
import { CONFORMANCE } from "../support/labels.js";
import { PATIENT } from "../support/manifests.js";

describe("Probes", () => {
  const node = useNode({ ...OWN_CONTAINERS, access: "pods" });

  requiring({
    ...CONFORMANCE,
    formerTitle: "PodLifecycle Ready follows the readiness probe both ways, with no restart",
  }).it("lets Ready follow the readiness probe both ways, with no restart", async () => {
    const pod = await node.run(
      journaledPod({ containers: [journaled("main", { probes: { readiness: { results: "-" } } })] }),
    );
    await pod.journal.until("main readiness probe fails", 2);
    expect(pod.history().states().some(isReady), "whether it was ready before the probe passed").to.equal(false);

    await pod.journal.switchProbe("main", "readiness", "+");
    await pod.untilReady();
    await pod.journal.switchProbe("main", "readiness", "-");
    await pod.untilReady(false);
    expect(await pod.containerStatus()).to.include({ ready: false, restartCount: 0 });
  });

  requiring({ formerTitle: "PodLifecycle a restarted container is not ready until its own readiness probe passes" }).it(
    "keeps a restarted container unready until its own readiness probe passes",
    async () => {
      // The failures never reach the threshold, so only the restart can make it unready.
      const main = journaled("main", {
        runs: [["await tell", { switch: "readiness", results: "-" }, { exit: 0 }], []],
        probes: { readiness: PATIENT },
      });
      const pod = await node.run(journaledPod({ containers: [main] }));
      await pod.untilReady();
      await pod.journal.tell("main");
      await pod.untilRestarted();
      const failures = (await pod.journal.until("main starts", 2)).count("main readiness probe fails");
      await pod.journal.until("main readiness probe fails", failures + 2);

      await pod.untilReady(false);
      expect(await pod.containerStatus()).to.include({ ready: false, restartCount: 1 });
      await pod.journal.switchProbe("main", "readiness", "+");
      await pod.untilReady();
    },
  );

  requiring({ formerTitle: "PodLifecycle goes on probing readiness while a pod terminates" }).it(
    "goes on probing readiness while a pod terminates",
    async () => {
      // Some kubelets go on with every kind of probe but an exec.
      const main = journaled("main", { onTerm: ["await tell", { exit: 0 }], probes: { readiness: { by: "exec" } } });
      const pod = await node.run(journaledPod({ containers: [main], terminationGracePeriodSeconds: 600 }));
      node.defer(() => pod.journal.tell("main"));
      await pod.untilReady();
      await pod.delete();
      await pod.journal.until("main gets SIGTERM");

      await eventually("the probe has run four more times", async () => {
        const runs = (await pod.journal.read("main")).after("main gets SIGTERM").count("main readiness probe");
        check("the runs of the readiness probe after SIGTERM", runs, (it) => it.to.be.at.least(4));
      });
    },
  );
});
