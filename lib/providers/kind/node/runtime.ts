import { basename } from "node:path";
import { HostError, KubeletError } from "../../../base/errors.js";
import type { KindNodeAccess } from "./node-container.js";
import { lastLines, nonEmptyLines } from "../../../base/text.js";
import { CONTAINERD_CONFIG } from "../image/contents.js";
import type { NodeShell } from "../../../kubelet/node-shell.js";
import { ContainerdConfig, REGISTRY_HOSTS_FOLDER } from "./containerd-config.js";

/** It starts without a plugin that fails to load, and says so only in its log. */
const RESTART = `
  systemctl restart containerd
  ctr plugins list | awk '/cri/ && $NF == "error" { exit 1 }'`;

/** Shims outlive containerd, so the cluster's own pods would stay with the old ones. The kubelet starts them again. */
const END_TASKS = `
  ctr --namespace k8s.io tasks list --quiet | xargs --no-run-if-empty ctr --namespace k8s.io tasks delete --force || true
  systemctl stop containerd`;

const KILL_TASKS = `
  ids=$(ctr --namespace k8s.io containers list --quiet "labels.\\"io.kubernetes.pod.uid\\"==$1")
  [ -n "$ids" ]
  for id in $ids; do ctr --namespace k8s.io tasks kill --signal KILL "$id" >/dev/null 2>&1 || true; done
  ctr --namespace k8s.io tasks list | awk '$3 == "RUNNING" { print $1 }' | grep --fixed-strings "$ids" || true`;

export async function readRuntimeConfig(shell: NodeShell): Promise<ContainerdConfig> {
  return new ContainerdConfig(await shell.readFile(CONTAINERD_CONFIG));
}

/** Restarts containerd, and returns its own last error if it does not serve CRI then. */
async function restartRuntime(shell: NodeShell): Promise<string | undefined> {
  const { exitCode, stderr } = await shell.exec(["sh", "-ec", RESTART]);
  if (exitCode === 0) return undefined;
  const journal = await shell.sh("journalctl --unit=containerd --output=cat --no-pager --lines=200");
  const said = journal.split("\n").findLast((line) => /^containerd: |failed to load plugin|level=fatal/.test(line));
  return said ?? lastLines(`${journal}\n${stderr}`, 3);
}

/** Lets a spec add a registry mirror without restarting containerd. */
export async function useHostsFolder(shell: NodeShell): Promise<void> {
  const change = (await readRuntimeConfig(shell)).withHostsFolder();
  if (!change) return;
  for (const [path, content] of Object.entries({ ...change.hosts, [CONTAINERD_CONFIG]: change.config }))
    await shell.writeFile(path, content);
  const refusal = await restartRuntime(shell);
  if (refusal) throw new HostError(`containerd on ${shell.name} refuses the folder for registry mirrors: ${refusal}`);
}

/** A config with registry settings of its own may have kept `useHostsFolder` from its work. */
export async function mirrorObstacle(shell: NodeShell): Promise<string | undefined> {
  const { exitCode } = await shell.exec(["grep", "--quiet", REGISTRY_HOSTS_FOLDER, CONTAINERD_CONFIG]);
  if (exitCode === 0) return undefined;
  return `needs containerd's config_path to be ${REGISTRY_HOSTS_FOLDER}, which its registry settings rule out`;
}

/** Kills the tasks of a pod, and returns the ids of those that still run. */
export async function killTasks(shell: NodeShell, podUid: string): Promise<string[]> {
  return nonEmptyLines(await shell.sh(KILL_TASKS, podUid));
}

/** Puts these programs in place of the node's own, and waits until the kubelet serves on them. */
export async function swapRuntime({ shell, control }: KindNodeAccess, programs: string[]): Promise<void> {
  for (const file of programs) {
    const name = basename(file);
    await shell.copyIn(file, `/kind/runtime/${name}`, 0o755);
    const tried = await shell.exec([`/kind/runtime/${name}`, "-v"]);
    if (tried.exitCode !== 0)
      throw new KubeletError(`${file} does not run on ${shell.name}: ${lastLines(tried.stderr || tried.stdout, 2)}`);
  }
  await control.service.stop();
  await shell.sh(END_TASKS);
  await shell.sh(
    'for name; do mv "/kind/runtime/$name" "$(command -v "$name" || echo "/usr/local/bin/$name")"; done',
    ...programs.map((file) => basename(file)),
  );
  const refusal = await restartRuntime(shell);
  if (refusal) throw new KubeletError(`the given runtime does not start on ${shell.name}: ${refusal}`);
  await control.start();
}
