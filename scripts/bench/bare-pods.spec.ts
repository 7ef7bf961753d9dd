// What pods cost with no check around them: PODS of them are created and deleted on one warm node.
import { pods, useNode } from "nodeproof";
import PQueue from "p-queue";

const AT_ONCE = 12;

describe("BarePods", () => {
  const node = useNode({ timeout: 3600 });

  it("come and go", async () => {
    const life = async (): Promise<void> => {
      const pod = await node.run(pods.idle());
      await pod.delete();
      await pod.untilGone();
    };
    await life();
    const began = performance.now();
    await new PQueue({ concurrency: AT_ONCE }).addAll(Array.from({ length: Number(process.env.PODS) }, () => life));
    node.note(`took ${(performance.now() - began) / 1000} s`);
  });
});
