import { consistently, expect, journaled, journaledPod, promptly, useNode } from "nodeproof";

describe("Termination", () => {
  const node = useNode({ access: "pods" });

  it("runs preStop before SIGTERM, and only for a deletion", async () => {
    const main = journaled("main", { preStop: { say: "runs preStop" } });
    const pod = await node.run(journaledPod({ containers: [main], terminationGracePeriodSeconds: 600 }));
    await pod.journal.until("main starts");

    await consistently(
      "the container is left alone",
      async () => expect((await pod.journal.read("main")).steps()).to.deep.equal(["main starts"]),
      { until: () => pod.resync() },
    );

    const journal = await pod.journal.throughDeletion();
    journal.expectOrder("main runs preStop", "main gets SIGTERM", "main exits 0");

    // Long before its grace period is over. Older kubelets keep it until they collect garbage, which is each minute.
    await promptly("seconds until the pod is gone", 75, () => pod.untilGone());
  });
});
