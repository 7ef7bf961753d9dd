import { expect, requiring, restartContainer, restartingPod, useNode } from "nodeproof";
import { CONFORMANCE } from "../support/labels.js";

describe("Containers", () => {
  // By default, garbage collection removes the last instance if it runs while the next is being created.
  const node = useNode({ ...CONFORMANCE, flags: ["--maximum-dead-containers-per-container=2"] });

  requiring({
    formerTitle: "PodLifecycle reports the exit code and termination message of a container's last instance",
  }).it("reports the exit code and termination message of a container's last instance", async () => {
    const first = "trap 'echo farewell >/dev/termination-log; exit 5' TERM";
    const pod = await node.run(restartingPod({ first }));
    const { containerID } = await pod.containerStatus();
    await restartContainer(pod);
    const { restartCount, lastState } = await pod.containerStatus();

    expect(restartCount).to.equal(1);
    expect(lastState?.terminated).to.include({ exitCode: 5, reason: "Error", message: "farewell\n", containerID });
  });
});
