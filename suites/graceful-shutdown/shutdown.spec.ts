import { awaitFile, eventually, expect, nodeTime, pods, requiring, useNode } from "nodeproof";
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
      const path = await node.scratchFolder();
      const preStop = { exec: { command: ["sh", "-c", "echo hook >>/record/log"] } };
      const script = `trap 'echo term >>/record/log' TERM; echo start >>/record/log; ${awaitFile("/record/stop")}; exit 3`;
      const pod = await node.run(
        pods.script(script, {
          volumes: { record: { hostPath: { path } } },
          container: { lifecycle: { preStop } },
          spec: { restartPolicy: "Always", terminationGracePeriodSeconds: GRACE_SECONDS },
        }),
      );
      const untilLogged = (...lines: string[]): Promise<unknown> =>
        eventually(`the pod has logged ${lines.join(", ")}`, async () =>
          expect((await node.sh('cat "$1/log" 2>/dev/null || true', path)).split("\n")).to.deep.equal(lines),
        );
      await untilLogged("start");
      await announceShutdown(node);
      await untilLogged("start", "hook", "term");
      expect(await kubeletLocks(node), "the locks while the pod lives").to.deep.equal(["shutdown delay"]);
      await node.sh('touch "$1/stop"', path);
      await untilReleased();
      const { status } = await pod.untilPhase("Failed");

      expect(status?.reason).to.equal(node.version.is("<1.22") ? "Shutdown" : "Terminated");
      const disruption = status?.conditions?.find(({ type }) => type === "DisruptionTarget");
      if (node.version.is(">=1.26")) expect(disruption).to.include({ status: "True", reason: "TerminationByKubelet" });
      await node.kubelet.restart();
      await untilReadmitted(node);
      expect((await pod.status()).phase).to.equal("Failed");
      await untilLogged("start", "hook", "term");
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
