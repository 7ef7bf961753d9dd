import { afterReboot, beforeReboot } from "../../../kubelet/boot.js";
import { untilBooted } from "../../../kubelet/patience.js";
import type { NodeContainer } from "./node-container.js";

/** Restarts a node as a power cut does, and leaves its kubelet stopped. Only its disks outlast that. */
export async function reboot(node: NodeContainer): Promise<void> {
  await beforeReboot(node);
  await node.favoured(async () => {
    await node.restart();
    // On cgroup v2 a kept shell would be in systemd's way.
    await untilBooted(node.withoutKeptShells());
    await afterReboot(node);
  });
}
