import { DISK_BYTES, POD_MEMORY, requiring, useNode, type Pod, type Pressure } from "nodeproof";
import { consume, consumeMeasured, consumer, runMeasured, untilEvicted } from "../support/consumers.js";
import { untilRelieved } from "../support/eviction-passes.js";
import { CRITICAL, expectSurvival, priorityClass } from "./outcomes.js";

/** Usage and request are shares of the headroom. */
interface Rival {
  uses: number;
  requests?: number;
  important?: boolean;
}

// In each case the survivor would be the victim by every later rule, or by size alone.
const CASES: Record<string, { victim: Rival; survivor: Rival }> = {
  "a pod over its request before a bigger one of lower priority within its own": {
    victim: { uses: 10 / 32, requests: 2 / 32, important: true },
    survivor: { uses: 12 / 32, requests: 15 / 32 },
  },
  "the pod of lower priority among those over their requests": {
    victim: { uses: 10 / 32 },
    survivor: { uses: 12 / 32, important: true },
  },
  "the pod that is furthest over its request among those of one priority": {
    victim: { uses: 10 / 32, requests: 1 / 32 },
    survivor: { uses: 12 / 32, requests: 9 / 32 },
  },
};
/** With the rivals this crosses the threshold, and without the victim it does not. */
const LAST_STRAW = 12 / 32;

describe("Eviction", () => {
  const node = useNode();

  async function rival(name: string, pressure: Pressure, { requests, important }: Rival): Promise<Pod> {
    return consumer({
      name,
      requests: requests === undefined ? undefined : { [pressure.resource]: String(requests * pressure.headroom) },
      spec: important ? await priorityClass(node, 1000) : {},
    });
  }

  for (const pressure of [POD_MEMORY, DISK_BYTES]) {
    for (const [rule, rivals] of Object.entries(CASES)) {
      requiring(pressure.requirements).it(`under ${pressure.condition} evicts ${rule}`, async () => {
        await pressure.arm(node);
        const [victim, survivor, critical] = await runMeasured(
          node,
          await rival("victim", pressure, rivals.victim),
          await rival("survivor", pressure, rivals.survivor),
          consumer({ name: "critical", spec: CRITICAL }),
        );
        await Promise.all([
          consumeMeasured(victim, pressure, rivals.victim.uses),
          consumeMeasured(survivor, pressure, rivals.survivor.uses),
        ]);
        await consume(critical, pressure, LAST_STRAW);

        await untilEvicted(victim);
        await expectSurvival([survivor], { until: () => untilRelieved(node, pressure) });
      });
    }
  }

  requiring({
    ...DISK_BYTES.requirements,
    kubelet: { ...DISK_BYTES.requirements.kubelet, evictionMinimumReclaim: { "nodefs.available": "12Mi" } },
  }).it("goes on evicting until it has the minimum reclaim, and no longer", async () => {
    const [first, second, small, critical] = await runMeasured(
      node,
      consumer({ name: "first" }),
      consumer({ name: "second" }),
      consumer({ name: "small" }),
      consumer({ name: "critical", spec: CRITICAL }),
    );
    // 34 MiB cross the threshold. Evicting the first leaves 22, which is under it but not by 12 MiB; the second leaves 14.
    await Promise.all([
      consumeMeasured(first, DISK_BYTES, 12 / 32),
      consumeMeasured(second, DISK_BYTES, 8 / 32),
      consumeMeasured(small, DISK_BYTES, 2 / 32),
    ]);
    await consume(critical, DISK_BYTES, LAST_STRAW);

    await untilEvicted(first);
    await untilEvicted(second);
    await expectSurvival([small], { until: () => untilRelieved(node, DISK_BYTES) });
  });
});
