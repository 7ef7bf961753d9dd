import type { KubeletControl } from "./control.js";
import type { NodeShell } from "./node-shell.js";

/** Each driver of a spec has a folder of its name here for as long as the kubelet may know of it. It outlasts a reboot. */
export const DRIVERS_FOLDER = "/var/lib/nodeproof-drivers";
export const PLUGINS_FOLDER = "/var/lib/kubelet/plugins";
export const REGISTRY_FOLDER = "/var/lib/kubelet/plugins_registry";
export const CDI_FOLDER = "/var/run/cdi";

/**
 * Loop devices belong to the host's kernel, and outlive a node. The kubelet has one of its own on each block volume.
 * One that is in use goes with its last user.
 */
export const DETACH_LOOP_DEVICES = `
  for file in ${PLUGINS_FOLDER}/kubernetes.io/csi/volumeDevices/*/dev/* ${DRIVERS_FOLDER}/*/*.img; do
    [ ! -e "$file" ] || losetup --noheadings --output NAME --associated "$file" | xargs -r losetup --detach
  done`;

const REMOVE_FILES = `${DETACH_LOOP_DEVICES}
  for name; do
    rm -rf --one-file-system "${DRIVERS_FOLDER}/$name" "${PLUGINS_FOLDER}/$name" "${REGISTRY_FOLDER}/$name"-*.sock
    rm -f "${CDI_FOLDER}/$name"-*.json
  done`;

// A volume's record may be what a kubelet has lost, so the mounts are not told apart by their drivers.
const FORGET = `${DETACH_LOOP_DEVICES}
  csi=${PLUGINS_FOLDER}/kubernetes.io/csi
  findmnt --raw --noheadings --output TARGET | grep -E '^/var/lib/kubelet/(pods/[^/]*/[^/]*/kubernetes.io~csi|plugins/kubernetes.io/csi)/' |
    sort --reverse | xargs -r -n 1 umount --lazy
  rm -rf --one-file-system "$csi" /var/lib/kubelet/pods/*/*/kubernetes.io~csi /var/lib/kubelet/dra_manager_state`;

/** The names of the drivers that have left something on a node. */
async function leftDrivers(shell: Pick<NodeShell, "sh">): Promise<string[]> {
  return (await shell.sh('[ ! -d "$1" ] || ls "$1"', DRIVERS_FOLDER)).split("\n").filter(Boolean);
}

export async function removeDriverFiles(shell: Pick<NodeShell, "sh">, names: string[]): Promise<void> {
  await shell.sh(REMOVE_FILES, ...names);
}

/** Makes a stopped kubelet forget every CSI volume and DRA claim. Without their driver, it could never remove their pods. */
export async function forgetDrivers(shell: Pick<NodeShell, "sh">): Promise<void> {
  await shell.sh(FORGET);
}

/** Clears away the drivers of a spec whose process was killed. If there were any, it leaves the kubelet stopped. */
export async function removeLeftDrivers({
  shell,
  control,
}: {
  shell: NodeShell;
  control: KubeletControl;
}): Promise<void> {
  const names = await leftDrivers(shell);
  if (names.length === 0) return;
  await control.service.stop();
  await forgetDrivers(shell);
  await removeDriverFiles(shell, names);
}
