import { check, checkEach, loggedCgroup, type PodSpec, type TestNode } from "nodeproof";
import { idleContainer, podOf, type Size } from "./sizes.js";

/** Runs a pod of each kind, and checks that its container may not swap. */
export async function checkNoSwap(node: TestNode, kinds: Record<string, [Size, Partial<PodSpec>?]>): Promise<void> {
  const limits = await Promise.all(
    Object.entries(kinds).map(async ([kind, [size, spec]]) => {
      const { swapLimit } = await loggedCgroup(await node.run(podOf([idleContainer("app", size)], spec)));
      return { kind, swapLimit };
    }),
  );
  checkEach(limits, ({ kind, swapLimit }) => check(`the swap of a ${kind} pod`, swapLimit, (it) => it.to.equal(0)));
}
