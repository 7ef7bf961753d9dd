import { check, expect, expectIncrease, pods, requiring, useNode, type Pod } from "nodeproof";
import { STATIC_POLICY } from "../support/static-policies.js";
import { limitedTo, pinnedCpus, untilReconciled } from "./static-policy.js";

describe("CPUManager", () => {
  const node = useNode({ ...STATIC_POLICY, versions: ">=1.32" });

  function untilGaugesShow(exclusive: number, name = "the exclusive CPUs"): Promise<void> {
    return untilReconciled(node, `the gauges show ${exclusive} exclusive CPUs`, async () => {
      const scrape = await node.metrics();
      const shown = scrape.value("kubelet_cpu_manager_exclusive_cpu_allocation_count");
      const shared = scrape.value("kubelet_cpu_manager_shared_pool_size_millicores") / 1000;
      expect(shown + shared, "the exclusive and the shared CPUs together").to.equal(node.host.cpus.length - 1);
      check(name, shown, (it) => it.to.equal(exclusive));
    });
  }

  async function expectShownWhileHeld(manifest: Pod, name?: string): Promise<void> {
    await untilGaugesShow(0);
    const pod = await node.run(manifest);
    await pinnedCpus(pod);
    await untilGaugesShow(1, name);
    await pod.delete();
    await untilGaugesShow(0);
  }

  async function expectPlainPodShown(): Promise<void> {
    // The gauges add up changes, so they carry any error over from the pods of earlier specs.
    await node.kubelet.reconfigure({});
    await expectShownWhileHeld(pods.guaranteed({ cpu: 1 }));
  }

  it("shows an exclusive CPU in its gauges for as long as it is held", () => expectPlainPodShown());

  it("shows a CPU once in its gauges when an init container passed it on", async () => {
    await expectPlainPodShown();
    const initContainers = [pods.container("init", { script: "true", ...limitedTo(1) })];

    await expectShownWhileHeld(
      pods.guaranteed({ cpu: 1, spec: { initContainers } }),
      "the exclusive CPUs after an init container",
    );
  });

  requiring({ labels: ["Disruptive"] }).it("shows an exclusive CPU in its gauges after a kubelet restart", async () => {
    await node.run(pods.guaranteed({ cpu: 1 }));
    await node.kubelet.restart();

    await untilGaugesShow(1);
  });
});

describe("CPUManager", () => {
  const node = useNode({ ...STATIC_POLICY, versions: ">=1.26" });

  it("counts one pinning request for an exclusive container, and none for a shared one", async () => {
    const increase = { scrape: () => node.metrics(), metric: "kubelet_cpu_manager_pinning_requests_total", by: 1 };

    const runAndSync = async (manifest: Pod): Promise<unknown> => (await node.run(manifest)).resync();

    await expectIncrease(increase, () => Promise.all([pods.idle(), pods.guaranteed({ cpu: 1 })].map(runAndSync)));
  });
});
