import { exec } from "../../lib/base/exec.js";
import type { GuestSystem } from "./system.js";

const DAY_SECONDS = 24 * 3600;

const HARDWARE = [
  ["-accel", "tcg,thread=multi"],
  // QEMU offers threads only on Intel's processors, and is slow at the vector and string instructions of newer ones.
  ["-cpu", "Westmere"],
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
  "mitigations=off init_on_alloc=0 audit=0 tsc=reliable",
  // QEMU translates a program anew for each address that it is loaded at, which triples the time of its start.
  "norandmaps",
  // The guest has no apparmor_parser, without which Docker would start only privileged containers.
  "apparmor=0",
].join(" ");

/** Shows the guest's console until it has powered off. */
export async function bootGuest(
  system: GuestSystem,
  payload: string,
  smt: boolean,
  signal: AbortSignal,
): Promise<void> {
  const cpus = ["-smp", smt ? "4,cores=2,threads=2" : "2"];
  const drives = [system.disk, payload].flatMap((file) => [
    "-drive",
    `file=${file.replaceAll(",", ",,")},format=raw,if=virtio,cache=unsafe`,
  ]);
  const boot = ["-kernel", system.kernel, "-initrd", system.initrd, "-append", KERNEL_OPTIONS];
  await exec("qemu-system-x86_64", [...HARDWARE, ...cpus, ...drives, ...boot], {
    signal,
    patience: DAY_SECONDS,
    onOutput: (text) => process.stdout.write(text.replaceAll("\r", "")),
  });
}
