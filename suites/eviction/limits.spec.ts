import { eventually, expect, pods, requiring, sidecar, useNode, writeBytes } from "nodeproof";
import { consumer, untilEvicted } from "../support/consumers.js";
import { SMOKE } from "../support/labels.js";
import { CONTAINER_LIMIT, EMPTY_DIR_LIMIT, limitOf, POD_LIMIT, type StorageLimit } from "../support/storage-limits.js";
import { MiB } from "../support/units.js";
import { CRITICAL, expectSurvival, PASSES_SECONDS } from "./outcomes.js";

const EXCEEDED: Record<string, StorageLimit> = {
  "an emptyDir's size limit": EMPTY_DIR_LIMIT,
  "a container's storage limit with its logs": CONTAINER_LIMIT,
  "a container's storage limit with its writable layer": {
    ...CONTAINER_LIMIT,
    exceed: writeBytes("/tmp/file", 3 * MiB),
  },
  "its total storage limit with an emptyDir": POD_LIMIT,
};

describe("Eviction", () => {
  // While the kubelet evicts a pod for its own limit, it evicts none for the node's sake. So this is for no shared node.
  const node = useNode({ labels: ["LocalStorageCapacityIsolation"] });

  async function expectEvicted({ options, exceed, message }: StorageLimit): Promise<void> {
    const pod = await node.run(consumer(options));
    await pod.exec(["sh", "-c", exceed]);

    expect((await untilEvicted(pod)).message).to.match(message);
  }

  /** The control exceeds the same kind of limit in the usual way, which shows that such limits are enforced at all. */
  async function expectEvictedLike(
    control: StorageLimit,
    limit: StorageLimit,
    { container, restricted }: { container?: string; restricted?: boolean },
  ): Promise<void> {
    const pod = await node.run(consumer(limit.options), { restricted });
    // On a kubelet that evicts it in time, the exec may die with the pod.
    const { exitCode } = await pod.exec(["sh", "-c", limit.exceed], container);
    await expectEvicted(control);

    const name = exitCode === 0 ? "the state of the pod over its limit" : "the state of the pod whose write failed";
    // One pass evicts pods in turn, and some releases wait out the grace period of each.
    expect((await untilEvicted(pod, { within: 55, name })).message).to.match(limit.message);
  }

  for (const [what, limit] of Object.entries(EXCEEDED)) {
    requiring(limit === EMPTY_DIR_LIMIT ? SMOKE : {}).it(`evicts a pod that exceeds ${what}`, () =>
      expectEvicted(limit),
    );
  }

  it("evicts a pod that exceeds its total storage limit with its hosts file", () =>
    expectEvictedLike(POD_LIMIT, { ...POD_LIMIT, exceed: writeBytes("/etc/hosts", 3 * MiB) }, { restricted: false }));

  requiring({ versions: ">=1.29", labels: ["SidecarContainers", "Slow"] }).it(
    "evicts a pod whose sidecar exceeds its storage limit",
    () => {
      const initContainers = [sidecar("side", { resources: limitOf("2Mi") })];
      const options = { ...limitOf("20Mi"), spec: { initContainers } };
      const message = /Container side exceeded its local ephemeral storage limit "2Mi"/;

      return expectEvictedLike(CONTAINER_LIMIT, { ...CONTAINER_LIMIT, options, message }, { container: "side" });
    },
  );

  it("spares pods within their storage limits, and critical pods beyond them", async () => {
    const fill = (bytes: number): string => writeBytes("/scratch/file", bytes);
    const inMemory = { scratch: { emptyDir: { medium: "Memory" } } };
    const spared = await Promise.all([
      node.run(pods.idle({ ...EMPTY_DIR_LIMIT.options, first: fill(1.5 * MiB) })),
      node.run(pods.idle({ ...POD_LIMIT.options, first: fill(1.5 * MiB) })),
      node.run(pods.idle({ ...POD_LIMIT.options, name: "in-memory", volumes: inMemory, first: fill(3 * MiB) })),
      node.run(pods.idle({ ...POD_LIMIT.options, name: "critical", spec: CRITICAL, first: fill(3 * MiB) })),
    ]);
    await eventually("every volume is measured", async () => {
      for (const pod of spared) expect((await pod.stats()).volume?.[0]?.usedBytes ?? 0).to.be.above(MiB);
    });
    await expectEvicted(POD_LIMIT);

    // The pass that evicted the control had their figures too, and this is for the rest of it.
    await expectSurvival(spared, { seconds: PASSES_SECONDS });
  });
});
