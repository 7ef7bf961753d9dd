import { eventually, expect, expectIncrease, pods, requiring, useNode, type Pod } from "nodeproof";
import { limitedTo, STATIC_POLICY } from "./static-policy.js";

describe("CPUManager", () => {
  const node = useNode({ ...STATIC_POLICY, versions: ">=1.32", estimate: 10 });

  function untilGaugesShow(exclusive: number): Promise<void> {
    const shows = async (): Promise<void> => {
      const scrape = await node.metrics();
      expect({
        exclusive: scrape.value("kubelet_cpu_manager_exclusive_cpu_allocation_count"),
        sharedMillicores: scrape.value("kubelet_cpu_manager_shared_pool_size_millicores"),
      }).to.deep.equal({ exclusive, sharedMillicores: (node.host.cpus.length - 1 - exclusive) * 1000 });
    };
    return eventually(`the gauges show ${exclusive} exclusive CPUs`, shows, {
      within: 25 + 3 * node.periods.cpuReconcile,
    });
  }

  async function expectShownWhileHeld(manifest: Pod): Promise<void> {
    // The gauges add up changes, so they carry any error over from the pods of earlier specs.
    await node.kubelet.reconfigure({});
    await untilGaugesShow(0);
    const pod = await node.run(manifest);
    await untilGaugesShow(1);
    await pod.delete();
    await untilGaugesShow(0);
  }

  it("shows an exclusive CPU in its gauges for as long as it is held", async () => {
    await expectShownWhileHeld(pods.guaranteed({ cpu: 1 }));
  });

  requiring({ estimate: 35 }).it("shows a CPU once in its gauges when an init container passed it on", async () => {
    const initContainers = [pods.container("init", { script: "true", ...limitedTo(1) })];

    await expectShownWhileHeld(pods.guaranteed({ cpu: 1, spec: { initContainers } }));
  });

  it("shows an exclusive CPU in its gauges after a kubelet restart", async () => {
    await node.run(pods.guaranteed({ cpu: 1 }));
    await node.kubelet.restart();

    await untilGaugesShow(1);
  });
});

describe("CPUManager", () => {
  const node = useNode({ ...STATIC_POLICY, versions: ">=1.26" });

  it("counts one pinning request for an exclusive container, and none for a shared one", async () => {
    const increase = { scrape: () => node.metrics(), metric: "kubelet_cpu_manager_pinning_requests_total", by: 1 };

    await expectIncrease(increase, () => Promise.all([node.run(pods.idle()), node.run(pods.guaranteed({ cpu: 1 }))]));
  });
});
