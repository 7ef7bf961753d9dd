import { chmod, cp, mkdir, readdir, readFile, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fixturePath } from "../../../base/paths.js";
import { shortHash } from "../../../base/text.js";
import { KubernetesVersion } from "../../../model/version.js";
import { ContainerdConfig } from "../node/containerd-config.js";
import { CONTAINERD_CONFIG } from "./contents.js";
import { guardHash, stageGuard } from "./guard.js";
import { stageRelease } from "./release-layer.js";
import { ensureRootFilesystem, ROOT_FILESYSTEM } from "./root-filesystem.js";
import { CONTAINERD_LABEL, ensureNewRuntime, hasNewRuntime, WITH_NEW_RUNTIME } from "./runtime-layer.js";
import { cachedImage, deriveImage, findImage, folderHash, listTags, type ImageContext } from "./store.js";

const BUILT_REPOSITORY = "nodeproof/node";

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

  let config = await readFile(join(root, CONTAINERD_CONFIG), "utf8");
  // kind gives older kubelets the cgroupfs driver, and the runtime must agree.
  if (version.is("<1.24")) config = config.replace("SystemdCgroup = true", "SystemdCgroup = false");
  if (hasNewRuntime(version)) config = new ContainerdConfig(config).withOciRuntimes(["runc", "crun"]) ?? config;
  await writeFile(join(root, CONTAINERD_CONFIG), config);
  return [...INSTRUCTIONS, await stageGuard(root)];
}

function baseOf(version: string): string {
  return hasNewRuntime(KubernetesVersion.of(version)) ? WITH_NEW_RUNTIME : ROOT_FILESYSTEM;
}

/** Follows everything that we put into the image, so a changed recipe never meets a stale image. */
async function recipeHash(version: string): Promise<string> {
  const files = [await folderHash(fixturePath("node-image")), await guardHash()];
  return shortHash([baseOf(version), RELEASE_LAYOUT, files, MASKED_UNITS, ENABLED_UNITS, INSTRUCTIONS], 8);
}

/** The image that was built on this engine by today's recipe, with whichever containerd Debian had then. */
export async function findBuilt(context: ImageContext, version: string): Promise<string | undefined> {
  const ending = `-${await recipeHash(version)}`;
  const tags = await listTags(context, BUILT_REPOSITORY);
  const newest = tags.find((tag) => tag.startsWith(`v${version}-`) && tag.endsWith(ending));
  return newest && `${BUILT_REPOSITORY}:${newest}`;
}

/** Builds a node image from Debian's and conda-forge's packages, unless it exists. */
export async function buildFromPackages(context: ImageContext, version: string): Promise<string> {
  const found = await findBuilt(context, version);
  if (found) return found;
  const from = await (hasNewRuntime(KubernetesVersion.of(version)) ? ensureNewRuntime : ensureRootFilesystem)(context);
  // That version moves with Debian, so the tags name it.
  const containerd = (await findImage(context, from))?.labels[CONTAINERD_LABEL];
  const contents = `v${version}${containerd ? `-containerd${containerd}` : ""}`;
  const release = `nodeproof/release:${contents}-${shortHash([from, RELEASE_LAYOUT], 8)}`;
  const tag = `${BUILT_REPOSITORY}:${contents}-${await recipeHash(version)}`;
  return cachedImage(context, tag, async () => {
    await cachedImage(context, release, async () => {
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
