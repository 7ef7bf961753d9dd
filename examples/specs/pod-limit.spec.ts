import { eventually, expect, pods, useNode } from "nodeproof";

describe("PodLimit", () => {
  const node = useNode({ kubelet: { podPidsLimit: 64 } });

  it("stops a pod at 64 processes", async () => {
    const pod = await node.run(pods.idle({ first: "(for i in $(seq 100); do sleep 600 & done)" }));

    await eventually("a fork has failed", async () => {
      expect(await pod.logs()).to.include("can't fork");
    });
  });
});
