import { join } from "node:path";
import { withScratch } from "../engine/scratch.js";
import { writeImageArchive } from "../image/archive.js";
import { listedFlags } from "../../../kubelet/help.js";
import { KUBEADM_FLAGS_FILE } from "../../../kubelet/node-files.js";
import { OTHER_WORKLOAD_IMAGE, WORKLOAD_IMAGE } from "../../../model/workload.js";
import type { KindNodeAccess, NodeContainer } from "./node-container.js";
import { readRuntimeConfig } from "./runtime.js";

const NEW_KUBELET = "/kind/kubelet";

export async function importImages(node: NodeContainer, archive: string): Promise<void> {
  // From containerd 2 on, ctr unpacks only into overlayfs. The CRI plugin unpacks into any other on first use.
  const { snapshotter } = await readRuntimeConfig(node);
  const flags = snapshotter === "overlayfs" ? [] : ["--no-unpack"];
  await node.copyIn(archive, "/kind/images.tar");
  await node.sh('ctr --namespace k8s.io images import "$@" /kind/images.tar', ...flags);
}

/** Gives each node the busybox image, so that no pod needs a pull. */
export function loadWorkloadImage(nodes: NodeContainer[], layer: string, architecture: string): Promise<void> {
  return withScratch(async (scratch) => {
    const archive = join(scratch, "workload.tar");
    await writeImageArchive(archive, [
      { names: [WORKLOAD_IMAGE], architecture, layers: [layer], command: ["sh"] },
      { names: [OTHER_WORKLOAD_IMAGE], architecture, layers: [layer], command: ["sh", "-s"] },
    ]);
    await Promise.all(nodes.map((node) => importImages(node, archive)));
  });
}

/** The kubeadm of an earlier minor writes flags that a later kubelet has dropped. */
async function dropRemovedFlags(node: NodeContainer): Promise<void> {
  const [before, after] = await Promise.all([listedFlags(node), listedFlags(node, NEW_KUBELET)]);
  const removed = after.size === 0 ? [] : [...before].filter((flag) => !after.has(flag));
  await node.sh(
    `for flag; do sed --in-place --regexp-extended "s/$flag=[^ \\"]*//" ${KUBEADM_FLAGS_FILE}; done`,
    ...removed,
  );
}

/** Puts another kubelet binary in place of the node's own, and waits until it serves. */
export async function swapKubelet(
  { shell, control }: KindNodeAccess,
  binary: string,
  { isOfLaterMinor = false }: { isOfLaterMinor?: boolean } = {},
): Promise<void> {
  await shell.copyIn(binary, NEW_KUBELET, 0o755);
  if (isOfLaterMinor) await dropRemovedFlags(shell);
  await control.service.stop();
  await shell.sh('mv "$1" "$(command -v kubelet)"', NEW_KUBELET);
  await control.start();
}
