import { journaled, journaledPod, requiring, useNode } from "nodeproof";

describe("Probes", () => {
  const node = useNode({ labels: ["Disruptive"] });

  requiring({ formerTitle: "PodLifecycle across a restart of the kubelet goes on probing a running pod" }).it(
    "goes on probing a running pod after a restart of the kubelet",
    async () => {
      const pod = await node.run(journaledPod({ containers: [journaled("main", { probes: { readiness: {} } })] }));
      await pod.untilReady();
      await node.kubelet.restart();
      // A kubelet that has just started may report the pod unready until it has probed it.
      const runs = (await pod.journal.readFromNode()).count("main readiness probe");
      await pod.journal.until("main readiness probe", runs + 3);
      await pod.untilReady();
      await pod.journal.switchProbe("main", "readiness", "-");

      await pod.untilReady(false);
    },
  );
});
