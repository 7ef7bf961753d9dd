import { check, checkEach, loggedCgroup, requiring, useNode, type PodSpec } from "nodeproof";
import { CONFORMANCE } from "../support/labels.js";
import { idleContainer, podOf, SIZES, type Size } from "./sizes.js";

describe("Resources", () => {
  const node = useNode({
    versions: ">=1.30",
    labels: ["NodeSwap"],
    needs: { swapAccounting: true },
    kubelet: { memorySwap: { swapBehavior: "NoSwap" } },
  });

  async function expectNoSwap(kinds: Record<string, [Size, Partial<PodSpec>?]>): Promise<void> {
    const limits = await Promise.all(
      Object.entries(kinds).map(async ([kind, [size, spec]]) => {
        const { swapLimit } = await loggedCgroup(await node.run(podOf([idleContainer("app", size)], spec)));
        return { kind, swapLimit };
      }),
    );
    checkEach(limits, ({ kind, swapLimit }) => check(`the swap of a ${kind} pod`, swapLimit, (it) => it.to.equal(0)));
  }

  // v1 limits swap only together with memory.
  requiring({ needs: { cgroup: 1 } }).it("on cgroup v1 lets no container with a memory limit swap under NoSwap", () =>
    expectNoSwap({ Guaranteed: [SIZES.Guaranteed], Burstable: [SIZES.Burstable] }),
  );

  requiring({ needs: { cgroup: 2 }, ...CONFORMANCE }).it(
    "on cgroup v2 lets no QoS class and no critical pod swap under NoSwap",
    () =>
      expectNoSwap({
        Guaranteed: [SIZES.Guaranteed],
        Burstable: [SIZES.Burstable],
        BestEffort: [SIZES.BestEffort],
        critical: [SIZES.Burstable, { priorityClassName: "system-node-critical" }],
      }),
  );
});
