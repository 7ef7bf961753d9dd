import { KubeletError } from "../../../base/errors.js";
import { CONTAINERD_CONFIG } from "../image/contents.js";
import type { Files } from "../image/runtime-folder.js";
import { INSTALL_LIBRARIES, STAGED_LIBRARIES, STAGED_PROGRAMS, type TriedRuntime } from "../image/runtime-trial.js";
import type { KindNodeAccess, NodeContainer } from "./node-container.js";
import { readRuntimeConfig, restartRuntime } from "./runtime.js";

/** Holds the hash of the runtime that the node last came up on. */
const INSTALLED = "/kind/runtime/installed";

/** Shims outlive containerd, so the cluster's own pods would stay with the old ones. The kubelet starts them again. */
const END_TASKS = `
  ctr --namespace k8s.io tasks list --quiet | xargs --no-run-if-empty ctr --namespace k8s.io tasks delete --force || true
  systemctl stop containerd`;

async function stage(shell: NodeContainer, files: Files, folder: string): Promise<void> {
  for (const [name, file] of Object.entries(files)) await shell.copyIn(file, `${folder}/${name}`, 0o755);
}

async function install(shell: NodeContainer, { places, libraries, libraryFolder }: TriedRuntime): Promise<void> {
  if (Object.keys(libraries).length > 0) await shell.sh(INSTALL_LIBRARIES, libraryFolder);
  for (const [name, path] of Object.entries(places)) await shell.sh('mv "$1" "$2"', `${STAGED_PROGRAMS}/${name}`, path);
  const config = (await readRuntimeConfig(shell)).withOciRuntimes(Object.keys(places));
  if (config) await shell.writeFile(CONTAINERD_CONFIG, config);
}

/**
 * Puts a runtime in place of the node's own, unless the node has it, and waits until it serves. With `keepTasks` only
 * containerd restarts, as in an upgrade of its package, and the kubelet, the shims and the containers run on.
 */
export async function swapRuntime(
  { shell, control }: KindNodeAccess,
  runtime: TriedRuntime,
  { keepTasks = false }: { keepTasks?: boolean } = {},
): Promise<void> {
  if ((await shell.exec(["cat", INSTALLED])).stdout.trim() === runtime.sha256) return;
  await shell.sh('rm --force "$1"', INSTALLED);
  await stage(shell, runtime.programs, STAGED_PROGRAMS);
  await stage(shell, runtime.libraries, STAGED_LIBRARIES);
  if (!keepTasks) {
    await control.service.stop();
    await shell.sh(END_TASKS);
  }
  await install(shell, runtime);
  const refusal = await restartRuntime(shell);
  if (refusal) throw new KubeletError(`the given runtime does not start on ${shell.name}: ${refusal}`);
  if (!keepTasks) await control.start();
  await shell.writeFile(INSTALLED, runtime.sha256);
}
