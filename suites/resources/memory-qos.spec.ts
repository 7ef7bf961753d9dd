import {
  allocatableOf,
  check,
  containerCgroup,
  eventually,
  expect,
  loggedCgroup,
  podCgroup,
  qosCgroup,
  requiring,
  useNode,
  type TestPod,
} from "nodeproof";
import { hugePageBytes } from "../support/huge-pages.js";
import { CGROUPS } from "../support/labels.js";
import { MiB, PAGE } from "../support/units.js";
import { expectResized, RESIZE } from "./resize/resizing.js";
import { idleContainer, podOf, sized, type Size } from "./sizes.js";

const BURSTABLE = sized(["30m", "500m"], ["16Mi", "80Mi"]);
const GUARANTEED = { limits: { cpu: "500m", memory: "32Mi" } };

describe("Resources", () => {
  describe("under Memory QoS", () => {
    // The formula for memory.high dates from 1.27, and from 1.36 memory is protected only on request.
    const node = useNode({
      versions: ">=1.27",
      labels: [...CGROUPS.labels, "MemoryQoS"],
      needs: { cgroup: 2 },
      kubelet: {
        featureGates: { MemoryQoS: true },
        memoryThrottlingFactor: 0.75,
        evictionHard: { "memory.available": null },
      },
      byVersion: [{ versions: ">=1.36", kubelet: { memoryReservationPolicy: "TieredReservation" } }],
    });

    function run(sizes: Record<string, Size>): Promise<TestPod> {
      return node.run(podOf(Object.entries(sizes).map(([name, size]) => idleContainer(name, size))));
    }

    /** The node's allocatable memory stands in for the limit. */
    async function checkThrottleOfUnlimited(name: string, pod: TestPod, request: number): Promise<void> {
      const { memoryThrottle = NaN } = await loggedCgroup(pod, "unlimited");
      // For this the kubelet takes off neither huge pages nor the eviction threshold, as it does in the Node's status.
      const allocatable = (await allocatableOf(node, "memory")) + (await hugePageBytes(node));
      const wanted = request + 0.75 * (allocatable - request);
      check(name, memoryThrottle === Infinity ? "none" : memoryThrottle, (it) =>
        it.to.be.within(wanted - PAGE, wanted),
      );
    }

    it("a Burstable container is throttled between its request and its limit, by memoryThrottlingFactor", async () => {
      const pod = await run({ limited: BURSTABLE, unlimited: { requests: { memory: "16Mi" } } });

      expect(await loggedCgroup(pod, "limited")).to.include({ memoryThrottle: 64 * MiB, memoryLimit: 80 * MiB });
      await checkThrottleOfUnlimited("the memory.high of a container without a limit", pod, 16 * MiB);
    });

    it("a BestEffort container is throttled below the node's allocatable memory", async () =>
      checkThrottleOfUnlimited("the memory.high of a BestEffort container", await run({ unlimited: {} }), 0));

    it("a Guaranteed container is not throttled, and its memory is protected in it and in each cgroup above", async () => {
      const pod = await run({ one: GUARANTEED, two: GUARANTEED });

      expect(await loggedCgroup(pod, "one")).to.include({ memoryThrottle: Infinity, memoryProtection: 32 * MiB });
      expect(await podCgroup(node, pod), "the pod's cgroup").to.include({ memoryProtection: 64 * MiB });
      await eventually("the cgroup of all pods protects it", async () =>
        expect((await qosCgroup(node, "Guaranteed")).memoryProtection, "its memory.min").to.be.at.least(64 * MiB),
      );
    });

    // From 1.36 a Burstable pod gets memory.low in its place.
    requiring({ versions: "<1.36" }).it("a Burstable container's request is protected, and no more", async () => {
      const pod = await run({ requesting: BURSTABLE, bare: {} });

      expect(await loggedCgroup(pod, "requesting")).to.include({ memoryProtection: 16 * MiB });
      expect(await loggedCgroup(pod, "bare")).to.include({ memoryProtection: 0 });
      expect(await podCgroup(node, pod), "the pod's cgroup").to.include({ memoryProtection: 16 * MiB });
    });

    requiring(RESIZE).it("a resize in place moves the point at which a container is throttled", async () => {
      const pod = await run({ app: BURSTABLE });
      const larger = sized(["30m", "500m"], ["32Mi", "160Mi"]);
      await pod.resize("app", larger);
      await expectResized(node, pod, "app", larger);

      expect(await containerCgroup(pod)).to.include({ memoryThrottle: 128 * MiB });
    });
  });

  describe("without Memory QoS", () => {
    const node = useNode({
      versions: ">=1.22",
      labels: [...CGROUPS.labels, "MemoryQoS"],
      needs: { cgroup: 2 },
      kubelet: { featureGates: { MemoryQoS: false }, memoryThrottlingFactor: null },
      byVersion: [{ versions: ">=1.36", kubelet: { memoryReservationPolicy: null } }],
    });

    it("a container is neither throttled below its limit nor protected", async () => {
      const pod = await node.run(podOf([idleContainer("app", BURSTABLE)]));

      for (const cgroup of [await loggedCgroup(pod), await podCgroup(node, pod)])
        expect(cgroup).to.include({ memoryThrottle: Infinity, memoryProtection: 0 });
    });
  });
});
