import type { KubeletControl } from "./control.js";
import type { NodeShell } from "./node-shell.js";

/** Each driver of a spec has a folder of its name here for as long as the kubelet may know of it. It outlasts a reboot. */
export const DRIVERS_FOLDER = "/var/lib/nodeproof-drivers";
export const PLUGINS_FOLDER = "/var/lib/kubelet/plugins";
export const REGISTRY_FOLDER = "/var/lib/kubelet/plugins_registry";
export const CDI_FOLDER = "/var/run/cdi";

const REMOVE_FILES = `
  for name; do
    for file in ${DRIVERS_FOLDER}/"$name"/*.img; do
      [ ! -f "$file" ] || losetup --noheadings --output NAME --associated "$file" | xargs -r losetup --detach
    done
    rm -rf --one-file-system "${DRIVERS_FOLDER}/$name" "${PLUGINS_FOLDER}/$name" "${REGISTRY_FOLDER}/$name"-*.sock
    rm -f "${CDI_FOLDER}/$name"-*.json
  done`;

// A volume's record may be what a kubelet has lost, so the mounts are not told apart by their drivers.
const FORGET = `
  csi=${PLUGINS_FOLDER}/kubernetes.io/csi
  if command -v losetup >/dev/null; then
    losetup --noheadings --output NAME,BACK-FILE | while read -r loop file; do
      case $file in "$csi"/*) [ ! -e "$file" ] || losetup --detach "$loop" ;; esac
    done
  fi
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
