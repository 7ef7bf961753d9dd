import { eventually, expect, journaled, journaledPod, nodeTime, pods, requiring, useNode } from "nodeproof";
import { untilRenewed } from "../support/lease.js";
import { untilReadmitted } from "../support/kubelet-restart.js";
import { SMOKE } from "../support/labels.js";
import { announceShutdown, kubeletLocks, watchForShutdown, WITH_LOGIND } from "./logind.js";

const GRACE_SECONDS = 120;
const PERIODS = { shutdownGracePeriod: "2m30s", shutdownGracePeriodCriticalPods: "30s" };

describe("GracefulShutdown", () => {
  const node = useNode(WITH_LOGIND);

  const untilReleased = (): Promise<unknown> =>
    eventually("the kubelet lets the shutdown go on", async () => expect(await kubeletLocks(node)).to.deep.equal([]));

  requiring(SMOKE).it(
    "holds the shutdown back until a pod has ended, and keeps that pod Failed afterwards",
    async () => {
      await watchForShutdown(node, PERIODS);
      // The volumes of a pod that has ended are removed, so the journal is on the node.
      const volumes = [{ name: "journal", hostPath: { path: await node.scratchFolder() } }];
      const main = journaled("main", { preStop: { say: "preStop runs" }, onTerm: ["await tell", { exit: 3 }] });
      const pod = await node.run(
        journaledPod({ containers: [main], volumes, terminationGracePeriodSeconds: GRACE_SECONDS }),
      );
      await pod.journal.until("main starts");
      await announceShutdown(node);
      await eventually("the container has had SIGTERM", async () =>
        (await pod.journal.readFromNode()).at("main gets SIGTERM"),
      );
      expect(await kubeletLocks(node), "the locks while the pod lives").to.deep.equal(["shutdown delay"]);
      await pod.journal.tellFromNode("main");
      await untilReleased();
      const { status } = await pod.untilPhase("Failed");

      expect(status?.reason).to.equal(node.version.is("<1.22") ? "Shutdown" : "Terminated");
      const disruption = status?.conditions?.find(({ type }) => type === "DisruptionTarget");
      if (node.version.is(">=1.26")) expect(disruption).to.include({ status: "True", reason: "TerminationByKubelet" });
      await node.kubelet.restart();
      await untilReadmitted(node);
      expect((await pod.status()).phase).to.equal("Failed");
      expect((await pod.journal.readFromNode()).stepsOf("main")).to.deep.equal([
        "starts",
        "preStop runs",
        "gets SIGTERM",
        "is told to go on",
        "exits 3",
      ]);
    },
  );

  it("makes the node NotReady and rejects new pods until the shutdown is cancelled", async () => {
    await watchForShutdown(node, PERIODS);
    await announceShutdown(node);
    await eventually("the node says that it is shutting down", async () => {
      const ready = await node.condition("Ready");
      expect(ready).to.include({ status: "False", reason: "KubeletNotReady" });
      expect(ready.message).to.include("node is shutting down");
    });
    await untilReleased();
    const rejected = await node.submit(pods.idle({ spec: { tolerations: [{ operator: "Exists" }] } }));
    const { status } = await rejected.untilPhase("Failed");
    expect(status?.reason).to.equal(node.version.is("<1.22") ? "Shutdown" : "NodeShutdown");
    await untilRenewed(node, 1);
    await announceShutdown(node, false);

    await eventually("the node is Ready", async () => expect((await node.condition("Ready")).status).to.equal("True"));
    await node.run(pods.idle());
  });

  requiring({ ...SMOKE, versions: ">=1.24" }).it(
    "gives the start and end of the last shutdown in its metrics",
    async () => {
      await watchForShutdown(node, PERIODS);
      const before = Math.floor(await nodeTime(node));
      await announceShutdown(node);
      await untilReleased();
      const after = await nodeTime(node);
      await node.kubelet.restart();
      const metrics = await node.metrics();

      const start = metrics.value("kubelet_graceful_shutdown_start_time_seconds");
      expect(start, "its start").to.be.within(before, after);
      expect(metrics.value("kubelet_graceful_shutdown_end_time_seconds"), "its end").to.be.within(start, after);
    },
  );
});
