import { HostError } from "../../../base/errors.js";
import { lastLines, nonEmptyLines } from "../../../base/text.js";
import { CONTAINERD_CONFIG } from "../image/contents.js";
import type { NodeShell } from "../../../kubelet/node-shell.js";
import { ContainerdConfig, REGISTRY_HOSTS_FOLDER } from "./containerd-config.js";

/** It starts without a plugin that fails to load, and says so only in its log. */
const RESTART = `
  systemctl restart containerd
  ctr plugins list | awk '/cri/ && $NF == "error" { exit 1 }'`;

const KILL_TASKS = `
  ids=$(ctr --namespace k8s.io containers list --quiet "labels.\\"io.kubernetes.pod.uid\\"==$1")
  [ -n "$ids" ]
  for id in $ids; do ctr --namespace k8s.io tasks kill --signal KILL "$id" >/dev/null 2>&1 || true; done
  ctr --namespace k8s.io tasks list | awk '$3 == "RUNNING" { print $1 }' | grep --fixed-strings "$ids" || true`;

export async function readRuntimeConfig(shell: NodeShell): Promise<ContainerdConfig> {
  return new ContainerdConfig(await shell.readFile(CONTAINERD_CONFIG));
}

/** Restarts containerd, and returns its own last error if it does not serve CRI then. */
export async function restartRuntime(shell: NodeShell): Promise<string | undefined> {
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
