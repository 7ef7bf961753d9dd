import type { NodeShell } from "./node-shell.js";

/** /configz does not show the kubelet's root, which is a flag. */
const FIND = `
  flagged() {
    cat /proc/[0-9]*/cmdline 2>/dev/null | tr '\\0' '\\n' | sed -n -e 's/^--root-dir=//p' -e '/^--root-dir$/{n;p;}'
  }
  folder=/var/lib/kubelet/pods/$1
  [ -d "$folder" ] || for root in $(flagged); do [ ! -d "$root/pods/$1" ] || folder=$root/pods/$1; done
  echo "$folder"`;

/** The kubelet's folder of a pod, wherever its root is. */
export function podFolder(shell: NodeShell, uid: string): Promise<string> {
  return shell.sh(FIND, uid);
}
