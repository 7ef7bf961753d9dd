import {
  capacityOf,
  check,
  checkEach,
  eventually,
  expect,
  holdMemory,
  loggedCgroup,
  present,
  PRINT_CGROUP,
  requiring,
  useNode,
  type TestPod,
} from "nodeproof";
import { bareId } from "../support/container-id.js";
import { CGROUPS } from "../support/labels.js";
import { labelsOf, RESOURCE, untilScraped } from "../support/scrapes.js";
import { MiB, PAGE } from "../support/units.js";
import { checkNoSwap } from "./no-swap.js";
import { RESIZE, untilResizeIs } from "./resize/resizing.js";
import { idleContainer, initContainer, podOf, SIZES, type Size } from "./sizes.js";

const SWAP = { labels: [...CGROUPS.labels, "NodeSwap"], versions: ">=1.30", needs: { swapMiB: 256 } };
const SHARE = 16 * MiB;

/** Makes the kernel reclaim from one container down to 8 MiB, which needs no pressure on the host. */
const SQUEEZE = `
  for folder in $(find /sys/fs/cgroup -type d -name "*$1*" 2>/dev/null); do
    read -r high <"$folder/memory.high"; echo 8M >"$folder/memory.high"; echo "$high" >"$folder/memory.high"
  done`;

describe("Resources", () => {
  describe("under LimitedSwap", () => {
    const node = useNode({
      ...SWAP,
      needs: { ...SWAP.needs, cgroup: 2, swapAccounting: true },
      kubelet: { memorySwap: { swapBehavior: "LimitedSwap" } },
    });

    /** The request that earns this much swap. The container does not use it. */
    async function earning(swap: number): Promise<Size> {
      const request = Math.ceil((swap * (await capacityOf(node, "memory"))) / node.host.swapBytes);
      return { requests: { memory: String(request) } };
    }

    async function swapLimitOf(pod: TestPod, container?: string): Promise<number> {
      return present((await loggedCgroup(pod, container)).swapLimit, "its swap limit");
    }

    it("each container of a Burstable pod may swap in proportion to its memory request", async () => {
      const containers = [
        idleContainer("app", await earning(SHARE)),
        idleContainer("fixed", { limits: { memory: "32Mi" } }),
        idleContainer("bare", {}),
      ];
      const initContainers = [initContainer("init", await earning(SHARE / 2))];
      const pod = await node.run(podOf(containers, { initContainers }));

      for (const [name, swap] of Object.entries({ app: SHARE, init: SHARE / 2, fixed: 0, bare: 0 }))
        check(`the swap of ${name}`, await swapLimitOf(pod, name), (it) => it.to.be.closeTo(swap, swap && PAGE));
    });

    it("no Guaranteed or BestEffort pod may swap", () =>
      checkNoSwap(node, { Guaranteed: [SIZES.Guaranteed], BestEffort: [SIZES.BestEffort] }));

    requiring({ versions: ">=1.31" }).it("no critical pod may swap", async () =>
      checkNoSwap(node, { critical: [await earning(SHARE), { priorityClassName: "system-node-critical" }] }),
    );

    /** Runs a container that holds twice its share of swap, and has the kernel swap it out. */
    async function swappedOut(): Promise<{ pod: TestPod; limit: number; swapped: number }> {
      const first = `${holdMemory(2 * SHARE)}\n${PRINT_CGROUP}`;
      const pod = await node.run(podOf([idleContainer("main", await earning(SHARE), first)]));
      const limit = await swapLimitOf(pod);
      const read = async (file: string): Promise<number> => Number(await pod.sh(`cat /sys/fs/cgroup/${file}`));
      await eventually("it holds its memory", async () => expect(await read("memory.current")).to.be.above(2 * SHARE));
      await node.sh(SQUEEZE, bareId((await pod.containerStatus()).containerID));
      const swapped = await read("memory.swap.current");
      expect(swapped, "the bytes that it has swapped").to.be.within(SHARE / 2, limit);
      return { pod, limit, swapped };
    }

    it("a container swaps no more than its share, and the Summary gives how much", async () => {
      const { pod, limit, swapped } = await swappedOut();

      await eventually("the Summary has its swap", async () => {
        const { swap, containers } = await pod.stats();
        const { swapUsageBytes = NaN, swapAvailableBytes = NaN } = containers?.[0]?.swap ?? {};
        expect(swapUsageBytes, "the container's swapUsageBytes").to.be.closeTo(swapped, MiB);
        expect(swapUsageBytes + swapAvailableBytes, "with its swapAvailableBytes").to.equal(limit);
        expect(swap?.swapUsageBytes, "the pod's swapUsageBytes").to.be.closeTo(swapped, MiB);
      });
    });

    requiring({ versions: ">=1.34" }).it("/metrics/resource gives the swap of a pod and its container", async () => {
      const { pod, limit, swapped } = await swappedOut();
      // Both endpoints read the same measurements, so the scrape cannot be behind after this.
      await eventually("the kubelet has measured it", async () =>
        expect((await pod.containerStats()).swap?.swapUsageBytes, "swapUsageBytes").to.be.closeTo(swapped, MiB),
      );
      const scrape = await untilScraped(node, RESOURCE, "has the pod's swap", (scrape) => {
        const usage = scrape.value("pod_swap_usage_bytes", { namespace: pod.namespace, pod: pod.name });
        expect(usage, "the usage").to.be.closeTo(swapped, MiB);
        return scrape;
      });

      const wanted = { container_swap_usage_bytes: [swapped, MiB], container_swap_limit_bytes: [limit, 0] } as const;
      checkEach(Object.entries(wanted), ([name, [bytes, slack]]) =>
        check(name, scrape.value(name, labelsOf(pod)), (it) => it.to.be.closeTo(bytes, slack)),
      );
    });

    requiring(RESIZE).it("a resize of the memory request of a container that may swap is Infeasible", async () => {
      const pod = await node.run(podOf([idleContainer("app", { requests: { memory: "8Mi" } })]));
      await pod.resize("app", { requests: { memory: "16Mi" } });

      await untilResizeIs(node, pod, "Infeasible");
    });
  });

  describe("on a host with swap", () => {
    const node = useNode(SWAP);

    requiring({ access: "pods", versions: ">=1.33" }).it("the Node's status gives its size", async () =>
      expect((await node.object()).status?.nodeInfo).to.have.nested.property("swap.capacity", node.host.swapBytes),
    );

    requiring({ labels: ["Disruptive"] }).it("the kubelet refuses to start under failSwapOn", async () =>
      expect(await node.kubelet.refusal({ kubelet: { failSwapOn: true } })).to.match(/swap on is not supported/i),
    );
  });
});
