import { expect, requiring, restartContainer, restartingPod, useNode } from "nodeproof";
import { CONFORMANCE } from "../support/labels.js";
import { KEEPS_LAST_INSTANCE } from "../support/last-instance.js";

describe("Containers", () => {
  const node = useNode({ ...CONFORMANCE, ...KEEPS_LAST_INSTANCE });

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
