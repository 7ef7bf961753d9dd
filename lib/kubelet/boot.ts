// What a reboot needs on the node itself, before and after the machine is restarted.
import { MEMORY, REBOOTED, TAKEN_OVER } from "./memory.js";
import { correctAddress } from "./node-address.js";
import type { NodeShell } from "./node-shell.js";
import { useProgramsAgain } from "./programs.js";

const BOOT_ID = "/proc/sys/kernel/random/boot_id";
const SAVED_JOURNAL = `${MEMORY}/journal`;

/**
 * The units are stopped so that neither records the end of a container, as after a power cut. The kubelet must not start
 * before it has its boot id. The journal is in memory, and holds the crashes and the evidence of the spec so far.
 */
const BEFORE = `
  touch ${REBOOTED}
  systemctl disable --quiet --no-reload kubelet
  systemctl kill --signal=CONT kubelet containerd 2>/dev/null || true
  systemctl stop kubelet
  systemctl stop containerd
  journalctl --sync; journalctl --rotate
  rm -rf ${SAVED_JOURNAL}; mkdir ${SAVED_JOURNAL}
  [ ! -d /run/log/journal ] || find /run/log/journal -name '*@*.journal' -exec cp -t ${SAVED_JOURNAL} {} +`;

/** A container keeps the kernel's boot id, so a file covers that, in this node's mounts alone. */
const AFTER = `
  folder=/run/log/journal/$(cat /etc/machine-id)
  mkdir -p "$folder"; cp -r ${SAVED_JOURNAL}/. "$folder"; rm -r ${SAVED_JOURNAL}
  cat /proc/sys/kernel/random/uuid >/run/nodeproof-boot-id
  mount --bind /run/nodeproof-boot-id ${BOOT_ID}
  systemctl enable --quiet --no-reload kubelet
  touch ${TAKEN_OVER}`;

/** A pod reads the kernel's boot id, which other specs compare with the Node's. */
const UNDO = `
  while umount ${BOOT_ID} 2>/dev/null; do :; done
  systemctl enable --quiet --no-reload kubelet
  systemctl start containerd
  rm -rf ${SAVED_JOURNAL}`;

export async function beforeReboot(shell: NodeShell): Promise<void> {
  await shell.sh(BEFORE);
}

/** Leaves the kubelet stopped. */
export async function afterReboot(shell: NodeShell): Promise<void> {
  await shell.sh(AFTER);
  await useProgramsAgain(shell);
  await correctAddress(shell);
}

/** Undoes a reboot, however far that got. */
export async function undoReboot(shell: NodeShell): Promise<void> {
  await shell.sh(UNDO);
  await correctAddress(shell);
}
