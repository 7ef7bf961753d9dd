import {
  DISK_BYTES,
  DISK_INODES,
  expect,
  NODE_MEMORY,
  parseQuantity,
  PIDS,
  POD_MEMORY,
  present,
  requiring,
  useNode,
} from "nodeproof";
import { consume, consumeMeasured, consumer, runMeasured, untilEvicted } from "../support/consumers.js";
import { untilRelieved } from "../support/eviction-passes.js";
import { CGROUPS } from "../support/labels.js";
import { MiB, secondsOf } from "../support/units.js";
import { unlessDisturbed } from "./other-work.js";
import { expectSurvival, plotEviction, priorityClass, untilCondition } from "./outcomes.js";

describe("Eviction", () => {
  const node = useNode();

  for (const pressure of [NODE_MEMORY, POD_MEMORY, DISK_BYTES, DISK_INODES]) {
    const title = `evicts the pod that takes ${pressure.signal} below its hard threshold, and no bystander`;
    requiring({ ...pressure.requirements, ...(pressure.resource === "memory" && CGROUPS) }).it(title, () =>
      unlessDisturbed(node, pressure, 1.5, async () => {
        const threshold = await pressure.arm(node);
        const [hog, bystander] = await runMeasured(node, consumer(), consumer({ name: "bystander" }));
        const message = await plotEviction(node, pressure, threshold, hog, async () => {
          // A pod's statistics lag behind the node's, and the kubelet ranks by them.
          await consumeMeasured(hog, pressure, 0.25);
          await consume(hog, pressure, 1.25);
        });

        expect(message).to.include(`The node was low on resource: ${pressure.resource}.`);
        await expectSurvival([bystander], { until: () => untilRelieved(node, pressure) });
      }),
    );
  }

  requiring({
    ...PIDS.requirements,
    kubelet: { ...PIDS.requirements.kubelet, evictionPressureTransitionPeriod: "5m" },
  }).it("reports PIDPressure and evicts by priority when pid.available is below its hard threshold", () =>
    unlessDisturbed(node, PIDS, 3, async () => {
      const spec = await priorityClass(node, 1000);
      const [hog, lowly] = await runMeasured(node, consumer({ spec }), consumer({ name: "lowly" }));
      const threshold = await PIDS.arm(node);
      // The count is the whole host's, so the hog takes a wide margin.
      const message = await plotEviction(node, PIDS, threshold, lowly, () => consume(hog, PIDS, 3));
      await untilEvicted(hog);

      expect(message).to.include("The node was low on resource: pids.");
      const [first, second] = [await lowly.untilEvent("Evicted"), await hog.untilEvent("Evicted")];
      expect(secondsOf(first.firstTimestamp), "the lowly pod's turn").to.be.below(secondsOf(second.firstTimestamp));
      await untilCondition(node, "PIDPressure", "True");
      expect(await node.condition("PIDPressure")).to.include({ reason: "KubeletHasInsufficientPID" });
    }),
  );

  requiring(POD_MEMORY.requirements).it("names the resource, the container and its usage in the event", async () => {
    await POD_MEMORY.arm(node);
    const [hog] = await runMeasured(node, consumer({ requests: { memory: "16Mi" } }));
    await consumeMeasured(hog, POD_MEMORY, 0.5);
    await consume(hog, POD_MEMORY, 1);
    const { type, metadata } = await hog.untilEvent("Evicted");

    expect(type).to.equal("Warning");
    expect(metadata.annotations).to.include({ starved_resource: "memory", offending_containers: "main" });
    const usage = parseQuantity(metadata.annotations?.offending_containers_usage ?? "0");
    expect(usage, "the container's usage").to.be.within(
      0.5 * POD_MEMORY.headroom,
      1.5 * POD_MEMORY.headroom + 16 * MiB,
    );
  });

  requiring({ ...DISK_BYTES.requirements, versions: ">=1.26", labels: ["PodDisruptionConditions"] }).it(
    "marks its victim as a DisruptionTarget",
    async () => {
      const [hog] = await runMeasured(node, consumer());
      await consume(hog, DISK_BYTES);
      const { conditions = [] } = await untilEvicted(hog);

      const condition = conditions.find(({ type }) => type === "DisruptionTarget");
      expect(present(condition, "the condition")).to.include({ status: "True", reason: "TerminationByKubelet" });
    },
  );
});
