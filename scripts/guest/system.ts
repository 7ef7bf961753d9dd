import { existsSync } from "node:fs";
import { copyFile, mkdir, rename, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { exec } from "../../lib/base/exec.js";
import { homePath } from "../../lib/base/paths.js";
import { shortHash } from "../../lib/base/text.js";
import { debianMirror } from "../../lib/providers/kind/engine/debian.js";
import { searchPath } from "../../lib/providers/kind/engine/programs.js";
import { withScratch } from "../../lib/providers/kind/engine/scratch.js";

const PACKAGES = "linux-image-cloud-amd64,systemd-sysv,dbus,udev,kmod,procps,iproute2,iptables,docker.io,libatomic1";

/** Runs the script on the second disk, and then powers off. */
const UNIT = `[Unit]
Wants=docker.service
After=docker.service
SuccessAction=poweroff
FailureAction=poweroff

[Service]
Environment=HOME=/root
ExecStartPre=mount /dev/vdb /mnt
ExecStart=sh /mnt/run
StandardOutput=tty
TTYPath=/dev/ttyS0
`;

export interface GuestSystem {
  kernel: string;
  initrd: string;
  disk: string;
}

/** Debian with Docker. The disk is kept, because loading a node image into it takes minutes. */
export async function ensureSystem(signal: AbortSignal): Promise<GuestSystem> {
  const folder = homePath("guest", shortHash([PACKAGES, UNIT]));
  const system = { kernel: join(folder, "vmlinuz"), initrd: join(folder, "initrd.img"), disk: join(folder, "disk") };
  if (existsSync(folder)) return system;
  console.log(`building the guest's disk in ${folder}, once`);
  await withScratch(async (scratch) => {
    const [root, draft] = [join(scratch, "root"), join(scratch, "draft")];
    const options = { signal, env: { TMPDIR: scratch, PATH: searchPath() }, patience: 30 * 60 };
    const recipe = ["--variant=minbase", `--include=${PACKAGES}`, "--skip=chroot/mount"];
    await exec("mmdebstrap", [...recipe, "bookworm", root, await debianMirror(signal)], options);
    await writeFile(join(root, "etc/systemd/system/payload.service"), UNIT);
    await writeFile(join(root, "etc/hostname"), "guest\n");
    await writeFile(join(root, "etc/hosts"), "127.0.0.1 localhost guest\n");
    // kind's nodes copy this, and the host's own would name servers that the guest cannot reach.
    await writeFile(join(root, "etc/resolv.conf"), "");
    await writeFile(join(root, "etc/sysctl.d/nodes.conf"), "fs.inotify.max_user_instances=1024\n");
    await mkdir(draft);
    for (const name of ["vmlinuz", "initrd.img"]) await copyFile(join(root, name), join(draft, name));
    await exec("mkfs.ext4", ["-q", "-d", root, join(draft, "disk"), "20G"], options);
    await mkdir(dirname(folder), { recursive: true });
    await rename(draft, folder);
  });
  return system;
}
