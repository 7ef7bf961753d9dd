import { eventually, expect, pods, requiring, useNode, type Pod } from "nodeproof";
import { nodeTime } from "../support/node.js";
import { DISK_BYTES, POD_MEMORY } from "../support/pressure.js";
import { secondsOf } from "../support/units.js";
import { CRITICAL, holdPressure, untilCondition } from "./outcomes.js";

const REPORTS = [
  { pressure: POD_MEMORY, reason: "HasInsufficientMemory", taint: "node.kubernetes.io/memory-pressure" },
  { pressure: DISK_BYTES, reason: "HasDiskPressure", taint: "node.kubernetes.io/disk-pressure" },
];
const TRANSITION_SECONDS = 15;

describe("Eviction", () => {
  const node = useNode({ estimate: 16 });

  /** An admitted pod may be evicted at the next pass, so the answer is in its first event. */
  async function admission(manifest: Pod): Promise<string> {
    const pod = await node.submit(manifest);
    return eventually(`the kubelet decides on ${pod.name}`, async () => {
      const [first] = await pod.events();
      expect(first?.message, "its first event").to.be.a("string");
      return /The node had condition/.test(first?.message ?? "") ? `rejected as ${first?.reason}` : "admitted";
    });
  }

  for (const { pressure, reason, taint } of REPORTS) {
    requiring(pressure.requirements).it(
      `reports ${pressure.condition} as a condition, a taint and events`,
      async () => {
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
      const tolerations = [{ key: "node.kubernetes.io/memory-pressure", operator: "Exists" }];
      const manifests = [pods.idle(), pods.idle({ spec: { tolerations } }), pods.idle({ requests: { memory: "8Mi" } })];

      expect(await Promise.all(manifests.map(admission))).to.deep.equal([
        "rejected as Evicted",
        "admitted",
        "admitted",
      ]);
    },
  );

  requiring(DISK_BYTES.requirements).it("under DiskPressure admits only critical pods", async () => {
    await holdPressure(node, DISK_BYTES);
    const manifests = [pods.guaranteed({ cpu: "10m" }), pods.idle({ spec: CRITICAL })];

    expect(await Promise.all(manifests.map(admission))).to.deep.equal(["rejected as Evicted", "admitted"]);
  });

  requiring({
    ...DISK_BYTES.requirements,
    kubelet: { ...DISK_BYTES.requirements.kubelet, evictionPressureTransitionPeriod: `${TRANSITION_SECONDS}s` },
    estimate: 36,
  }).it("recovers from pressure only after the transition period", async () => {
    const holder = await holdPressure(node, DISK_BYTES);
    const since = async (): Promise<number> => secondsOf((await node.condition("DiskPressure")).lastTransitionTime);
    const began = await since();
    await holder.sh("rm /scratch/file");
    await untilCondition(node, "DiskPressure", "False");

    // The condition turns True up to one status period after the pressure was seen, and times are whole seconds.
    expect((await since()) - began, "seconds under pressure").to.be.at.least(
      TRANSITION_SECONDS - node.periods.nodeStatus - 1,
    );
    await eventually("the taint is gone", async () => {
      expect((await node.object()).spec?.taints?.map(({ key }) => key) ?? []).to.not.include(
        "node.kubernetes.io/disk-pressure",
      );
    });
    await node.run(pods.idle());
  });
});
