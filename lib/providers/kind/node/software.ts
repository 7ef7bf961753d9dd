import type { NodeShell } from "../../../kubelet/node-shell.js";
import type { NodeSoftware } from "../../../model/results.js";
import { KubernetesVersion } from "../../../model/version.js";
import { readRuntimeConfig } from "./runtime.js";

/** Asks the programs that are running, and not those that are installed. */
const VERSIONS = `
  running() { echo "/proc/$(systemctl show --property=MainPID --value "$1")/exe"; }
  for program in "$(running kubelet)" "$(running containerd)" "$1"; do
    echo "$("$program" --version 2>/dev/null | head -n 1)"
  done
  uname -r`;

function versionIn(line: string): string {
  return /(?<=\sv?)\d+\.\d+\S*/.exec(line)?.[0] ?? "of unknown version";
}

/** What a node runs. */
export async function readSoftware(shell: NodeShell): Promise<NodeSoftware> {
  const { ociRuntime, cgroupDriver } = await readRuntimeConfig(shell);
  const [kubelet = "", containerd = "", oci = "", kernel = ""] = (await shell.sh(VERSIONS, ociRuntime)).split("\n");
  return {
    kubelet: KubernetesVersion.parse(versionIn(kubelet))?.toString() ?? versionIn(kubelet),
    runtime: `containerd ${versionIn(containerd)}`,
    ociRuntime: `${oci.split(" ")[0] || ociRuntime} ${versionIn(oci)}`,
    kernel,
    cgroupDriver,
  };
}
