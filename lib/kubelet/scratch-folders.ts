import type { NodeShell } from "./node-shell.js";

/** In a tmpfs, so that a reboot removes what a killed run left. Each name goes on with a spec's namespace. */
const PREFIX = "/run/nodeproof-scratch.";

export function isScratchFolder(path: string): boolean {
  return path.startsWith(PREFIX);
}

export function makeScratchFolder(shell: NodeShell, namespace: string): Promise<string> {
  return shell.sh('folder=$(mktemp -d "$1.XXXXXX"); chmod 777 "$folder"; echo "$folder"', PREFIX + namespace);
}

export async function removeScratchFolders(shell: NodeShell, namespace: string): Promise<void> {
  await shell.sh('rm -rf "$1".*', PREFIX + namespace);
}

/** Those of every namespace of a run begin with this. */
export function scratchPrefixOfRun(namespacePrefix: string): string {
  return `${PREFIX}${namespacePrefix}-`;
}

export async function removeScratchFoldersOfRun(shell: NodeShell, namespacePrefix: string): Promise<void> {
  await shell.sh('rm -rf "$1"*', scratchPrefixOfRun(namespacePrefix));
}
