import { chmod, copyFile, mkdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import { HostError, NodeproofError } from "../../../base/errors.js";
import { shortHash } from "../../../base/text.js";
import type { KubernetesVersion } from "../../../model/version.js";
import { withDebianTree, type DebianSuite } from "../engine/debian.js";
import { ensureRootFilesystem, ROOT_FILESYSTEM } from "./root-filesystem.js";
import { readRuntimeFolder } from "./runtime-folder.js";
import { tryRuntime, type TriedRuntime } from "./runtime-trial.js";
import { cachedImage, deriveImage, type ImageContext } from "./store.js";

/** Holds the version of the containerd that was laid over the root filesystem's. */
export const CONTAINERD_LABEL = "nodeproof.containerd";

const PACKAGES = ["containerd", "runc", "crun"];
/** Debian 14 will stop moving, and until then may drop a package that sid has. Debian 13 has only containerd 1.7. */
const SUITES: DebianSuite[] = ["forky", "sid", "trixie"];
/** Raise it when stageRuntime lays out something else. */
const LAYOUT = 1;

export const WITH_NEW_RUNTIME = `nodeproof/runtime:${shortHash([ROOT_FILESYSTEM, PACKAGES, SUITES, LAYOUT])}`;

/** Whether the newest official image of this minor has containerd 2, which came with kind 0.27. */
export function hasNewRuntime(version: KubernetesVersion): boolean {
  return version.is(">=1.29");
}

async function place(file: string, path: string): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await copyFile(file, path);
  await chmod(path, 0o755);
}

async function stageRuntime(root: string, runtime: TriedRuntime): Promise<string[]> {
  const { programs, places, libraries, libraryFolder } = runtime;
  for (const [name, path] of Object.entries(places)) await place(programs[name] ?? "", join(root, path));
  for (const [name, file] of Object.entries(libraries)) await place(file, join(root, libraryFolder, name));
  const version = /\d+\.\d+\.\d+/.exec(runtime.versions.containerd ?? "")?.[0];
  if (!version) throw new HostError("its containerd does not say its version");
  return [`LABEL ${CONTAINERD_LABEL}=${version}`];
}

/** The programs come with the libraries of their own suite, so a later build that needs a later libc brings it. */
function buildFrom(context: ImageContext, from: string, suite: DebianSuite): Promise<void> {
  return withDebianTree(suite, PACKAGES, context.signal, async (tree) => {
    const runtime = await tryRuntime(context, from, await readRuntimeFolder(tree));
    await deriveImage(context, { from, tag: WITH_NEW_RUNTIME, stage: (root) => stageRuntime(root, runtime) });
  });
}

/** The root filesystem with containerd, runc and crun from the first of Debian's suites whose programs run in it. */
export function ensureNewRuntime(context: ImageContext): Promise<string> {
  return cachedImage(context, WITH_NEW_RUNTIME, async () => {
    const from = await ensureRootFilesystem(context);
    const failures: string[] = [];
    for (const suite of SUITES) {
      context.say(`adding containerd, runc and crun from Debian ${suite} to the root filesystem, once`);
      try {
        await buildFrom(context, from, suite);
        if (failures.length > 0)
          (context.warn ?? context.say)(`the node's runtime is from Debian ${suite}.\n${failures.join("\n")}`);
        return;
      } catch (error) {
        context.signal.throwIfAborted();
        if (!(error instanceof NodeproofError)) throw error;
        failures.push(`From ${suite}: ${error.message}`);
      }
    }
    throw new HostError(
      `no container runtime could be had for the node image.\n${failures.join("\n")}`,
      "Check the Debian mirror, which NODEPROOF_DEBIAN_MIRROR can name, or use --image-source registry.",
    );
  });
}
