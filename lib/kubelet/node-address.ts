import { isIP } from "node:net";
import { KUBEADM_FLAGS_FILE } from "./node-files.js";
import type { NodeShell } from "./node-shell.js";

const UNSPECIFIED = ["0.0.0.0", "::"];

/** The kubelet's flags with the node's present addresses in --node-ip. `addresses` is what `ip -oneline address` prints. */
export function withPresentAddresses(flags: string, addresses: string): string {
  const own = [...addresses.matchAll(/^\d+: (\S+)\s+inet6? ([^/\s]+)/gm)].map(([, device, ip = ""]) => ({
    device,
    ip,
  }));
  const present = (given: string): string => {
    if (UNSPECIFIED.includes(given) || own.some(({ ip }) => ip === given)) return given;
    return own.find(({ device, ip }) => device === "eth0" && isIP(ip) === isIP(given))?.ip ?? given;
  };
  return flags.replace(/(?<=--node-ip=)[^\s"]+/, (given) => given.split(",").map(present).join(","));
}

/** The right flags, if the engine has given the node another address than its kubelet was told. */
async function correctedFlags(node: NodeShell): Promise<string | undefined> {
  const answer = await node.sh(`cat "$1"; printf '\\0'; ip -oneline address show scope global`, KUBEADM_FLAGS_FILE);
  const [flags = "", addresses = ""] = answer.split("\0");
  const corrected = withPresentAddresses(flags, addresses);
  return corrected === flags ? undefined : corrected;
}

export async function hasStaleAddress(node: NodeShell): Promise<boolean> {
  return (await correctedFlags(node)) !== undefined;
}

/** Gives the next kubelet the node's present address, and says whether it lacked that. Some images see to this themselves. */
export async function correctAddress(node: NodeShell): Promise<boolean> {
  const flags = await correctedFlags(node);
  if (flags !== undefined) await node.writeFile(KUBEADM_FLAGS_FILE, flags);
  return flags !== undefined;
}

/** Restarts the kubelet with the node's present address, unless it has that. */
export async function renewAddress(node: NodeShell): Promise<void> {
  if (await correctAddress(node)) await node.sh("systemctl restart kubelet");
}
