import { pods, type TestNode } from "nodeproof";

/** Pods are admitted oldest first, so a new one that runs shows that a restarted kubelet has judged all the others. */
export async function untilReadmitted(node: TestNode): Promise<void> {
  await node.run(pods.idle({ name: "newcomer" }));
}
