import { exec } from "../../lib/base/exec.js";
import type { GuestSystem } from "./system.js";

const DAY_MS = 24 * 60 * 60_000;

const HARDWARE = [
  ["-accel", "tcg,thread=multi"],
  // QEMU offers threads only on a processor that calls itself Intel's.
  ["-cpu", "max,vendor=GenuineIntel"],
  ["-smp", "4,cores=2,threads=2"],
  ["-m", "8G"],
  ["-nic", "none"],
  ["-display", "none"],
  ["-serial", "stdio"],
  ["-no-reboot"],
].flat();

const KERNEL_OPTIONS = [
  "root=/dev/vda rw console=ttyS0 quiet loglevel=2 panic=1",
  "systemd.unit=multi-user.target systemd.wants=payload.service systemd.mask=serial-getty@ttyS0.service",
  // Emulation makes these dear, and the guest runs nothing but nodeproof.
  "mitigations=off init_on_alloc=0 audit=0",
].join(" ");

/** Shows the guest's console until it has powered off. */
export async function bootGuest(system: GuestSystem, payload: string, signal: AbortSignal): Promise<void> {
  const drives = [system.disk, payload].flatMap((file) => [
    "-drive",
    `file=${file.replaceAll(",", ",,")},format=raw,if=virtio,cache=unsafe`,
  ]);
  const boot = ["-kernel", system.kernel, "-initrd", system.initrd, "-append", KERNEL_OPTIONS];
  await exec("qemu-system-x86_64", [...HARDWARE, ...drives, ...boot], {
    signal,
    timeoutMs: DAY_MS,
    onOutput: (text) => process.stdout.write(text.replaceAll("\r", "")),
  });
}
