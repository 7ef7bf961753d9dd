import { requiring, useNode } from "nodeproof";
import { CGROUPS, CONFORMANCE } from "../support/labels.js";
import { checkNoSwap } from "./no-swap.js";
import { SIZES } from "./sizes.js";

describe("Resources", () => {
  const node = useNode({
    versions: ">=1.30",
    labels: [...CGROUPS.labels, "NodeSwap"],
    needs: { swapAccounting: true },
    kubelet: { memorySwap: { swapBehavior: "NoSwap" } },
  });

  // v1 limits swap only together with memory.
  requiring({ needs: { cgroup: 1 } }).it("on cgroup v1 lets no container with a memory limit swap under NoSwap", () =>
    checkNoSwap(node, { Guaranteed: [SIZES.Guaranteed], Burstable: [SIZES.Burstable] }),
  );

  requiring({ needs: { cgroup: 2 }, ...CONFORMANCE }).it(
    "on cgroup v2 lets no QoS class and no critical pod swap under NoSwap",
    () =>
      checkNoSwap(node, {
        Guaranteed: [SIZES.Guaranteed],
        Burstable: [SIZES.Burstable],
        BestEffort: [SIZES.BestEffort],
        critical: [SIZES.Burstable, { priorityClassName: "system-node-critical" }],
      }),
  );
});
