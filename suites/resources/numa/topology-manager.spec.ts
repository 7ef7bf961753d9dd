import {
  DevicePlugin,
  expect,
  expectIncrease,
  parseCpuSet,
  pods,
  requiring,
  useNode,
  type Requirements,
  type Device,
} from "nodeproof";
import { widgetPod, widgetsOf } from "../../support/devices/widget-pods.js";
import { verdictOn } from "../../support/starts.js";

function under(policy: string, scope?: "pod"): Requirements {
  return {
    kubelet: { topologyManagerPolicy: policy, topologyManagerScope: scope ?? null },
    versions: scope && ">=1.20",
  };
}

const VERDICTS: Record<string, [Requirements, admitted: boolean]> = {
  "the best-effort policy": [under("best-effort"), true],
  "the restricted policy": [under("restricted"), false],
  "the single-numa-node policy": [under("single-numa-node"), false],
  "the restricted policy in the pod scope": [under("restricted", "pod"), false],
};

describe("Resources", () => {
  describe("the Topology Manager", () => {
    const node = useNode({ versions: ">=1.18", labels: ["TopologyManager"] });

    /** A device on a NUMA node that the machine lacks can be aligned with nothing, so one NUMA node is enough. */
    async function devices(far: string[]): Promise<Device[]> {
      const online = parseCpuSet(await node.sh("cat /sys/devices/system/node/online 2>/dev/null || echo 0"));
      const absent = Math.max(...online) + 1;
      return [{ id: "near", numaNodes: online.slice(0, 1) }, ...far.map((id) => ({ id, numaNodes: [absent] }))];
    }

    for (const [policy, [requirements, admitted]] of Object.entries(VERDICTS)) {
      requiring(requirements).it(
        `${admitted ? "admits" : "rejects"} a pod whose device cannot be aligned, under ${policy}`,
        async () => {
          const plugin = await new DevicePlugin(node, await devices([])).start();
          expect(await widgetsOf(await node.run(widgetPod(1))), "the aligned pod's device").to.deep.equal(["near"]);
          await plugin.offer(await devices(["far"]));
          const { verdict } = await verdictOn(await node.submit(widgetPod(1)));

          // Before 1.19 the reason had spaces.
          expect(verdict.replaceAll(" ", "")).to.equal(admitted ? "Running" : "TopologyAffinityError");
          expect(plugin.allocations.flat(), "the allocated devices").to.deep.equal(
            admitted ? ["near", "far"] : ["near"],
          );
        },
      );
    }

    requiring({ ...under("single-numa-node", "pod"), versions: ">=1.32" }).it(
      "aligns a pod of two containers once under the pod topologyManagerScope, and counts that",
      async () => {
        const [metric, labels] = ["kubelet_container_aligned_compute_resources_count", { boundary: "numa_node" }];
        const manifest = pods.idle({ spec: { containers: ["main", "other"].map((name) => pods.container(name)) } });

        await expectIncrease({ scrape: () => node.metrics(), metric, labels, by: 1 }, () => node.run(manifest));
      },
    );

    requiring(under("best-effort")).it("picks the one aligned device among many that are not", async () => {
      await new DevicePlugin(node, await devices([..."abcdefghijklmnopqrstuvwxyz"])).start();

      expect(await widgetsOf(await node.run(widgetPod(1)))).to.deep.equal(["near"]);
    });
  });
});
