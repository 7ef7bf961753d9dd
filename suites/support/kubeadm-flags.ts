import type { KubeletSettings, TestNode } from "nodeproof";

const FILE = "/var/lib/kubelet/kubeadm-flags.env";

/** The `files` with which the kubelet lacks a flag that kubeadm gave it, and that would win over its config. */
export async function withoutFlag(node: TestNode, name: string): Promise<KubeletSettings["files"]> {
  return { [FILE]: (await node.readFile(FILE)).replace(new RegExp(`--${name}=[^ "]*`), "") };
}
