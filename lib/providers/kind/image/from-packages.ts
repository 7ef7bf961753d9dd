import { chmod, cp, mkdir, readdir, readFile, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fixturePath } from "../../../base/paths.js";
import { shortHash } from "../../../base/text.js";
import { KubernetesVersion } from "../../../model/version.js";
import { guardHash, stageGuard } from "./guard.js";
import { stageRelease } from "./release-layer.js";
import { ensureRootFilesystem, ROOT_FILESYSTEM } from "./root-filesystem.js";
import { cachedImage, deriveImage, folderHash, type ImageContext } from "./store.js";

/** Raise it when stageRelease lays out something else. */
const RELEASE_LAYOUT = 3;

/** These would act on the host's kernel or devices. */
const MASKED_UNITS = [
  "console-getty.service",
  "e2scrub_reap.service",
  "getty.target",
  "proc-sys-fs-binfmt_misc.automount",
  "proc-sys-fs-binfmt_misc.mount",
  "sys-kernel-config.mount",
  "sys-kernel-debug.mount",
  "sys-kernel-tracing.mount",
  "systemd-binfmt.service",
  "systemd-journald-audit.socket",
  "systemd-logind.service",
  "systemd-modules-load.service",
  "systemd-pstore.service",
  "systemd-random-seed.service",
  "systemd-sysctl.service",
  "systemd-tmpfiles-clean.timer",
  "systemd-tmpfiles-setup-dev.service",
  "systemd-tmpfiles-setup.service",
  "timers.target",
];
const ENABLED_UNITS = ["kubelet.service", "import-images.service"];
const INSTRUCTIONS = ['ENTRYPOINT ["/usr/local/bin/entrypoint"]', "STOPSIGNAL SIGRTMIN+3", "ENV container=docker"];

async function stageSystem(root: string, version: KubernetesVersion): Promise<string[]> {
  await cp(fixturePath("node-image"), root, { recursive: true });
  for (const script of await readdir(join(root, "usr/local/bin")))
    await chmod(join(root, "usr/local/bin", script), 0o755);
  await mkdir(join(root, "etc/kubernetes/manifests"), { recursive: true });

  const units = join(root, "etc/systemd/system");
  await mkdir(join(units, "multi-user.target.wants"));
  for (const unit of MASKED_UNITS) await symlink("/dev/null", join(units, unit));
  for (const unit of ENABLED_UNITS) await symlink(`../${unit}`, join(units, "multi-user.target.wants", unit));

  // kind gives older kubelets the cgroupfs driver, and the runtime must agree.
  if (version.is("<1.24")) {
    const config = join(root, "etc/containerd/config.toml");
    await writeFile(config, (await readFile(config, "utf8")).replace("SystemdCgroup = true", "SystemdCgroup = false"));
  }
  return [...INSTRUCTIONS, await stageGuard(root)];
}

function releaseTag(version: string): string {
  return `nodeproof/release:v${version}-${shortHash([ROOT_FILESYSTEM, RELEASE_LAYOUT], 8)}`;
}

/** The tag follows everything that goes into the image, so a changed recipe never meets a stale image. */
export async function packagesImageTag(version: string): Promise<string> {
  const files = [await folderHash(fixturePath("node-image")), await guardHash()];
  return `nodeproof/node:v${version}-${shortHash([releaseTag(version), files, MASKED_UNITS, ENABLED_UNITS, INSTRUCTIONS], 8)}`;
}

/** Builds a node image from Debian's and conda-forge's packages, unless it exists. */
export async function buildFromPackages(context: ImageContext, version: string): Promise<string> {
  const tag = await packagesImageTag(version);
  const release = releaseTag(version);
  return cachedImage(context, tag, async () => {
    await cachedImage(context, release, async () => {
      const from = await ensureRootFilesystem(context);
      context.say(`building the node image for ${version} from packages, once`);
      await deriveImage(context, { from, tag: release, stage: (root) => stageRelease(root, version, context.signal) });
    });
    await deriveImage(context, {
      from: release,
      tag,
      stage: (root) => stageSystem(root, KubernetesVersion.of(version)),
    });
  });
}
