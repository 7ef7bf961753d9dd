import { pods, requiring, switchedProbes, untilReady, useNode } from "nodeproof";
import { untilReadmitted } from "../support/kubelet-restart.js";

describe("Probes", () => {
  const node = useNode({ labels: ["Disruptive"] });

  requiring({ formerTitle: "PodLifecycle across a restart of the kubelet goes on probing a running pod" }).it(
    "goes on probing a running pod after a restart of the kubelet",
    async () => {
      const { volumes, probe, pass, fail } = await switchedProbes(node);
      await pass("readiness");
      const pod = await node.run(pods.idle({ volumes, container: { readinessProbe: probe("readiness") } }));
      await untilReady(pod);
      await node.kubelet.restart();
      await untilReadmitted(node);
      await untilReady(pod);
      await fail("readiness");

      await untilReady(pod, false);
    },
  );
});
