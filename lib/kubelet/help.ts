import type { NodeShell } from "./node-shell.js";

/** The flags that a kubelet's --help lists, such as "--v". A flag that only a description mentions is not one. */
export function flagsInHelp(help: string): Set<string> {
  return new Set(help.match(/(?<=^(?: {6}| {2}-\w, ))--[\w-]+/gm));
}

/** The gates that a kubelet's --help lists, each with its default. It leaves out those that are locked. */
export function gatesInHelp(help: string): Record<string, boolean> {
  const listed = help.matchAll(/(\w+)=true\|false \(\w+ - default=(true|false)\)/g);
  return Object.fromEntries([...listed].map(([, gate = "", byDefault]) => [gate, byDefault === "true"]));
}

export async function listedFlags(shell: NodeShell, kubelet = "kubelet"): Promise<Set<string>> {
  const { stdout, stderr } = await shell.exec([kubelet, "--help"]);
  return flagsInHelp(`${stdout}\n${stderr}`);
}

export function flagName(flag: string): string {
  return flag.split("=")[0] ?? flag;
}
