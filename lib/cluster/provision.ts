import { join } from "node:path";
import { withScratch } from "../host/scratch.js";
import { writeImageArchive } from "../image/archive.js";
import { WORKLOAD_IMAGE } from "../model/workload.js";
import type { NodeAccess } from "./access.js";
import type { NodeContainer } from "./node-container.js";

/** Gives each node the busybox image, so that no pod needs a pull. */
export function loadWorkloadImage(nodes: NodeContainer[], layer: string, architecture: string): Promise<void> {
  return withScratch(async (scratch) => {
    const archive = join(scratch, "workload.tar");
    await writeImageArchive(archive, [{ names: [WORKLOAD_IMAGE], architecture, layers: [layer], command: ["sh"] }]);
    await Promise.all(
      nodes.map(async (node) => {
        await node.copyIn(archive, "/kind/workload.tar");
        await node.sh("ctr --namespace k8s.io images import /kind/workload.tar");
      }),
    );
  });
}

/** Puts another kubelet binary in place of the node's own, and waits until it serves. */
export async function swapKubelet({ container, control }: NodeAccess, binary: string): Promise<void> {
  await container.copyIn(binary, "/kind/kubelet", 0o755);
  await control.service.stop();
  await container.sh('mv /kind/kubelet "$(command -v kubelet)"');
  await control.start();
}
