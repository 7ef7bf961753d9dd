import { eventually, expect, pods, requiring, useNode } from "nodeproof";
import { consumer, untilEvicted } from "../support/pressure.js";
import { CONTAINER_LIMIT, EMPTY_DIR_LIMIT, limitOf, POD_LIMIT, type StorageLimit } from "../support/storage-limits.js";
import { MiB } from "../support/units.js";
import { logBytes, sidecar, writeBytes } from "../support/workloads.js";
import { CRITICAL, expectSurvival } from "./outcomes.js";

const EXCEEDED: Record<string, StorageLimit> = {
  "an emptyDir's size limit": EMPTY_DIR_LIMIT,
  "a container's storage limit with its logs": CONTAINER_LIMIT,
  "a container's storage limit with its writable layer": { ...CONTAINER_LIMIT, exceed: writeBytes("/file", 3 * MiB) },
  "its total storage limit with an emptyDir": POD_LIMIT,
  "its total storage limit with its hosts file": { ...POD_LIMIT, exceed: writeBytes("/etc/hosts", 3 * MiB) },
};

describe("Eviction", () => {
  const node = useNode({ estimate: 16 });

  for (const [what, { options, exceed, message }] of Object.entries(EXCEEDED)) {
    it(`evicts a pod that exceeds ${what}`, async () => {
      const pod = await node.run(consumer(options));
      await pod.exec(["sh", "-c", exceed]);

      expect((await untilEvicted(pod, { within: 45 })).message).to.match(message);
    });
  }

  requiring({ versions: ">=1.29", estimate: 30 }).it(
    "evicts a pod whose sidecar exceeds its storage limit",
    async () => {
      const initContainers = [sidecar("side", { resources: limitOf("2Mi") })];
      const pod = await node.run(consumer({ ...limitOf("20Mi"), spec: { initContainers } }));
      await pod.exec(["sh", "-c", `(${logBytes(3 * MiB)}) >/proc/1/fd/1`], "side");

      await untilEvicted(pod, { within: 45 });
    },
  );

  requiring({ estimate: 20 }).it("spares pods within their storage limits, and critical pods beyond them", async () => {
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

    await expectSurvival(node, ...spared);
  });
});
