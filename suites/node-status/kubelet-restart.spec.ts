import { allocatableOf, eventually, expect, nodeTime, pods, present, promptly, requiring, useNode } from "nodeproof";
import { untilReadmitted } from "../support/kubelet-restart.js";
import { leaseOf } from "../support/lease.js";
import { secondsOf } from "../support/units.js";

describe("NodeStatus", () => {
  describe("across a restart of the kubelet", () => {
    const node = useNode({ labels: ["Disruptive"] });

    requiring({
      formerTitle:
        "PodLifecycle across a restart of the kubelet does not count a finished pod's requests against a running one",
    }).it("does not count a finished pod's requests against a running one", async () => {
      const requests = { memory: String(Math.floor(0.6 * (await allocatableOf(node, "memory")))) };
      await (await node.submit(pods.script("true", { requests }))).untilPhase("Succeeded");
      const pod = await node.run(pods.idle({ requests }));
      await node.kubelet.restart();
      await untilReadmitted(node);

      expect(await pod.status()).to.include({ phase: "Running" });
    });

    requiring({ formerTitle: "PodLifecycle across a restart of the kubelet reports the node's status again" }).it(
      "reports the node's status again",
      async () => {
        // With its range already known, the kubelet has no other reason to write the status.
        const kubelet = { podCIDR: (await node.object()).spec?.podCIDR };
        await node.kubelet.reconfigure({ kubelet });
        await node.run(pods.idle());
        await node.kubelet.stop();
        const stopped = await eventually("a second has begun since the last report", async () => {
          const now = Math.floor(await nodeTime(node));
          expect(secondsOf((await node.condition("Ready")).lastHeartbeatTime)).to.be.below(now);
          return now;
        });
        const down = await nodeTime(node);
        await node.kubelet.start();
        await eventually("the kubelet renews its lease", async () => {
          const { spec } = await leaseOf(node);
          expect(secondsOf(spec.renewTime), "its last renewal").to.be.above(down);
        });

        const reported = async (): Promise<void> => {
          const { status, lastHeartbeatTime } = await node.condition("Ready");
          expect(status).to.equal("True");
          expect(secondsOf(present(lastHeartbeatTime, "the heartbeat")), "its last heartbeat").to.be.at.least(stopped);
        };
        // The kubelet writes the status as it starts. A longer wait would only let a later report hide that it did not.
        await promptly("seconds until the status is reported", 2 * node.periods.nodeStatus + 15, () =>
          eventually("the Ready condition has a new heartbeat", reported),
        );
      },
    );
  });
});
