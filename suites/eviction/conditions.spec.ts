import { check, DISK_BYTES, eventually, expect, nodeTime, POD_MEMORY, pods, requiring, useNode } from "nodeproof";
import { admissionUnder } from "../support/eviction-passes.js";
import { secondsOf } from "../support/units.js";
import { CRITICAL, holdPressure, PASSES_SECONDS, untilCondition } from "./outcomes.js";

const MEMORY_TAINT = "node.kubernetes.io/memory-pressure";
const REPORTS = [
  { pressure: POD_MEMORY, reason: "HasInsufficientMemory", taint: MEMORY_TAINT },
  { pressure: DISK_BYTES, reason: "HasDiskPressure", taint: "node.kubernetes.io/disk-pressure" },
];
const TRANSITION_SECONDS = 35;

/** The taint has no value, and the effect NoSchedule. */
const BESIDE_THE_POINT = {
  "key or effect": [
    { key: "nodeproof.test/other", operator: "Exists" },
    { key: MEMORY_TAINT, operator: "Exists", effect: "NoExecute" },
  ],
  value: [{ key: MEMORY_TAINT, value: "other" }],
};

describe("Eviction", () => {
  const node = useNode();

  for (const { pressure, reason, taint } of REPORTS) {
    requiring(pressure.requirements).it(
      `reports ${pressure.condition} as a condition, a taint and events`,
      async () => {
        // A kubelet sends a burst of only 25 events about its node, which earlier specs may have used up.
        // A threshold for memory comes with a restart of its own.
        if (pressure !== POD_MEMORY) await node.kubelet.restart();
        const began = Math.floor(await nodeTime(node));
        await holdPressure(node, pressure);

        expect(await node.condition(pressure.condition)).to.include({ reason: `Kubelet${reason}` });
        await eventually("the node is tainted and has the events", async () => {
          const taints = (await node.object()).spec?.taints?.map(({ key, effect }) => `${key}:${effect}`);
          expect(taints ?? []).to.include(`${taint}:NoSchedule`);
          const events = (await node.events()).filter(({ lastTimestamp }) => secondsOf(lastTimestamp) >= began);
          expect(events.map((event) => event.reason)).to.include.members(["EvictionThresholdMet", `Node${reason}`]);
        });
      },
    );
  }

  requiring(POD_MEMORY.requirements).it(
    "under MemoryPressure rejects only BestEffort pods that do not tolerate it",
    async () => {
      await holdPressure(node, POD_MEMORY);
      const tolerations = [{ key: MEMORY_TAINT, operator: "Exists" }];
      const manifests = [pods.idle(), pods.idle({ spec: { tolerations } }), pods.idle({ requests: { memory: "8Mi" } })];

      expect(await Promise.all(manifests.map((pod) => admissionUnder(node, pod, POD_MEMORY)))).to.deep.equal([
        "rejected as Evicted",
        "admitted",
        "admitted",
      ]);
    },
  );

  for (const [what, tolerations] of Object.entries(BESIDE_THE_POINT)) {
    requiring(POD_MEMORY.requirements).it(
      `under MemoryPressure rejects a BestEffort pod that tolerates another ${what}`,
      async () => {
        await holdPressure(node, POD_MEMORY);

        expect(await admissionUnder(node, pods.idle({ spec: { tolerations } }), POD_MEMORY)).to.equal(
          "rejected as Evicted",
        );
      },
    );
  }

  requiring(DISK_BYTES.requirements).it("under DiskPressure admits only critical pods", async () => {
    await holdPressure(node, DISK_BYTES);
    const manifests = [pods.guaranteed({ cpu: "10m" }), pods.idle({ spec: CRITICAL })];

    expect(await Promise.all(manifests.map((pod) => admissionUnder(node, pod, DISK_BYTES)))).to.deep.equal([
      "rejected as Evicted",
      "admitted",
    ]);
  });

  requiring({
    ...DISK_BYTES.requirements,
    kubelet: { ...DISK_BYTES.requirements.kubelet, evictionPressureTransitionPeriod: `${TRANSITION_SECONDS}s` },
  }).it("recovers from pressure only after the transition period", async () => {
    const holder = await holdPressure(node, DISK_BYTES);
    const before = Math.floor(await nodeTime(node));
    await holder.sh("rm /scratch/file");
    const after = await nodeTime(node);
    await untilCondition(node, "DiskPressure", "False", 3 * TRANSITION_SECONDS);

    // The period runs from the last pass that saw pressure, and its end takes another pass and a status to show.
    const { eviction, housekeeping, nodeStatus } = node.periods;
    const recovered = secondsOf((await node.condition("DiskPressure")).lastTransitionTime);
    check("seconds until it recovered", recovered - before, (it) =>
      it.to.be.at.least(TRANSITION_SECONDS - eviction - 1),
    );
    check("seconds until it recovered", recovered - after, (it) =>
      it.to.be.below(TRANSITION_SECONDS + eviction + housekeeping + nodeStatus + PASSES_SECONDS),
    );
    await eventually("the taint is gone", async () => {
      expect((await node.object()).spec?.taints?.map(({ key }) => key) ?? []).to.not.include(
        "node.kubernetes.io/disk-pressure",
      );
    });
    await node.run(pods.idle());
  });
});
