// The guest's disks. They are filled on the host, where that takes a tenth of the time, and are never written again.
import { existsSync } from "node:fs";
import { copyFile, cp, mkdir, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { exec, type ExecOptions } from "../../lib/base/exec.js";
import { homePath, packageRoot } from "../../lib/base/paths.js";
import { poll } from "../../lib/base/poll.js";
import { shortHash } from "../../lib/base/text.js";
import { debianMirror } from "../../lib/providers/kind/engine/debian.js";
import { Engine, withEngine } from "../../lib/providers/kind/engine/engine.js";
import { ensureKind } from "../../lib/providers/kind/engine/kind-install.js";
import { searchPath } from "../../lib/providers/kind/engine/programs.js";
import { withScratch } from "../../lib/providers/kind/engine/scratch.js";
import { resolveNodeImage, type NodeImage } from "../../lib/providers/kind/image/node-image.js";
import { folderHash, type ImageContext } from "../../lib/providers/kind/image/store.js";
import { registryImage, workloadLayer } from "../../lib/providers/kind/image/support-images.js";

const PACKAGES = "linux-image-cloud-amd64,systemd-sysv,dbus,udev,kmod,procps,iproute2,iptables,docker.io";
const FILES = join(packageRoot, "scripts/guest/files");
const CONTROL_PLANE = ["etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"];
const CONTROL_PLANE_FILES = join(packageRoot, "scripts/guest/control-plane");
const UNPACK = "containerd & until ctr version >/dev/null; do sleep 1; done; import-images; kill $!; wait";
const BUILD_SECONDS = 30 * 60;

export interface Disks {
  kernel: string;
  initrd: string;
  /** Debian with Docker. */
  system: string;
  /** Docker's data folder, with the node images and, unpacked, those of the control plane. */
  images: string;
}

function tools(signal?: AbortSignal): ExecOptions {
  return { signal, env: { PATH: searchPath() }, patience: BUILD_SECONDS };
}

/** Builds a folder unless it exists. Only the latest of each kind is kept, because each takes a gigabyte. */
async function cached(
  kind: string,
  inputs: unknown,
  build: (draft: string, scratch: string) => Promise<unknown>,
): Promise<string> {
  const folder = homePath("guest", kind, shortHash(inputs));
  if (existsSync(folder)) return folder;
  console.log(`building the guest's ${kind} disk, once`);
  await withScratch(async (scratch) => {
    const draft = join(scratch, "draft");
    await mkdir(draft);
    await build(draft, scratch);
    await rm(homePath("guest", kind), { recursive: true, force: true });
    await mkdir(homePath("guest", kind), { recursive: true });
    await rename(draft, folder);
  });
  return folder;
}

function pack(root: string, disk: string, size: string, signal: AbortSignal): Promise<unknown> {
  // Or the guest would spend its first minutes on writing zeros.
  const initialised = "lazy_itable_init=0,lazy_journal_init=0";
  return exec("mkfs.ext4", ["-q", "-O", "^has_journal", "-E", initialised, "-d", root, disk, size], tools(signal));
}

/** Each probe is a TLS handshake, up to one a second, and a liveness probe would kill a pod that is merely slow. */
async function writeProbePatches(folder: string): Promise<void> {
  await mkdir(folder);
  for (const name of CONTROL_PLANE) {
    const container = { name, startupProbe: null, livenessProbe: null, readinessProbe: null };
    await writeFile(join(folder, `${name}.json`), JSON.stringify({ spec: { containers: [container] } }));
  }
}

async function ensureSystem(signal: AbortSignal): Promise<string> {
  return cached("system", [PACKAGES, CONTROL_PLANE, await folderHash(FILES)], async (draft, scratch) => {
    const root = join(scratch, "root");
    const recipe = ["--variant=minbase", `--include=${PACKAGES}`, "--skip=chroot/mount", "trixie", root];
    await exec("env", [`TMPDIR=${scratch}`, "mmdebstrap", ...recipe, await debianMirror(signal)], tools(signal));
    await cp(FILES, root, { recursive: true });
    await writeProbePatches(join(root, "etc/kubeadm-patches"));
    for (const name of ["vmlinuz", "initrd.img"]) await copyFile(join(root, name), join(draft, name));
    await pack(root, join(draft, "disk"), "2G", signal);
  });
}

/** Lends an engine that keeps its data in `data`. It has no network, and its mounts end with it. */
async function withBareEngine(
  data: string,
  scratch: string,
  signal: AbortSignal,
  use: (engine: Engine) => Promise<unknown>,
): Promise<void> {
  const engine = new Engine({ DOCKER_HOST: `unix://${join(scratch, "socket")}` });
  await writeFile(join(scratch, "daemon.json"), "{}");
  const dockerd = [
    ...["unshare", "--net", "--mount", "dockerd", `--host=${engine.env.DOCKER_HOST}`, `--data-root=${data}`],
    ...[`--config-file=${scratch}/daemon.json`, `--exec-root=${scratch}/run`, `--pidfile=${scratch}/pid`],
    ...["--containerd-namespace=nodeproof-guest", "--storage-driver=overlay2", "--userland-proxy=false"],
    ...["--bridge=none", "--iptables=false", "--ip-forward=false", "--ip-masq=false"],
  ];
  let pid: number | undefined;
  const ended = exec("setpriv", ["--pdeathsig=TERM", ...dockerd], { ...tools(), onStart: (id) => (pid = id) });
  const answers = poll(() => engine.docker(["version"]), { patience: 120, signal, isPending: () => pid !== undefined });
  try {
    await Promise.race([ended.finally(() => (pid = undefined)), answers]);
    await use(engine);
  } finally {
    if (pid !== undefined) process.kill(pid, "SIGTERM");
    await ended;
  }
}

/** Has a node image's own containerd unpack the control plane's images into a folder. No kubelet starts. */
async function unpackControlPlane({ engine, signal }: ImageContext, image: NodeImage, folder: string): Promise<void> {
  const root = join(folder, `v${image.version.toString()}`);
  await mkdir(root);
  const container = ["--rm", "--pull=never", "--privileged", "--network=none", "--hostname=guest-control-plane"];
  const mount = `--volume=${root}:/var/lib/containerd`;
  await engine.docker(["run", ...container, mount, "--entrypoint=sh", image.bootable, "-ec", UNPACK], { signal });
}

/** It also fetches all else that the run needs, since that has no network. */
function ensureImages(versions: string[], signal: AbortSignal): Promise<string> {
  return withEngine(signal, async (engine) => {
    const context = { engine, signal, say: console.log };
    const names = new Set<string>();
    const nodeImages = new Map<string, NodeImage>();
    for (const version of versions) {
      const image = await resolveNodeImage(context, { version, source: "packages" });
      await ensureKind(console.log, signal, image.version);
      await workloadLayer(context, image);
      nodeImages.set(image.bootable, image);
      names.add(image.bootable).add((await registryImage(context, image)).image);
    }
    const ids = await engine.docker(["image", "inspect", "--format={{.Id}}", ...names], { signal });
    return cached("images", [[...names], ids, await folderHash(CONTROL_PLANE_FILES)], async (draft, scratch) => {
      const [archive, data] = [join(scratch, "images.tar"), join(scratch, "data")];
      await engine.docker(["save", "--output", archive, ...names], { signal });
      await withBareEngine(data, scratch, signal, (bare) => bare.docker(["load", "--input", archive], { signal }));
      const prepared = join(data, "control-plane");
      await cp(CONTROL_PLANE_FILES, prepared, { recursive: true });
      for (const image of nodeImages.values()) await unpackControlPlane(context, image, prepared);
      await pack(data, join(draft, "disk"), "32G", signal);
    });
  });
}

export async function ensureDisks(versions: string[], signal: AbortSignal): Promise<Disks> {
  const system = await ensureSystem(signal);
  const images = await ensureImages(versions, signal);
  return {
    kernel: join(system, "vmlinuz"),
    initrd: join(system, "initrd.img"),
    system: join(system, "disk"),
    images: join(images, "disk"),
  };
}
