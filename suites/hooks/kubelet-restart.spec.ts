import { expect, journaled, journaledPod, requiring, useNode } from "nodeproof";

describe("Hooks", () => {
  const node = useNode({ labels: ["Disruptive"] });

  requiring({
    formerTitle:
      "ContainerLifecycle runs the preStop hook of a pod that was deleted while the kubelet was down, and no postStart hook again",
  }).it(
    "runs the preStop hook of a pod that was deleted while the kubelet was down, and no postStart hook again",
    async () => {
      // Some kubelets empty the volumes of such a pod, so the journal is on the node.
      const volumes = [{ name: "journal", hostPath: { path: await node.scratchFolder() } }];
      const main = journaled("main", {
        postStart: { say: "postStart runs" },
        preStop: [{ sleep: 1 }, { say: "preStop ends" }],
      });
      const pod = await node.run(journaledPod({ containers: [main], volumes, terminationGracePeriodSeconds: 120 }));
      await node.kubelet.stop();
      await pod.delete();
      await node.kubelet.start();
      await pod.untilGone();

      expect((await pod.journal.readFromNode()).stepsOf("main")).to.deep.equal([
        "starts",
        "postStart runs",
        "preStop ends",
        "gets SIGTERM",
        "exits 0",
      ]);
    },
  );
});
