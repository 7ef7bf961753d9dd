// The fields of /configz by which a node is not judged.
import type { PlainObject } from "../../../base/objects.js";
import { valueAt } from "../../../config/paths.js";
import type { ListedNode } from "../../../providers/existing/nodes.js";

const OWN_TO_A_NODE = ["providerID", "podCIDR", "address", "tlsCertFile", "tlsPrivateKeyFile"];
/** These have no call by which to tell the kubelet their cgroup driver. */
const SILENT_RUNTIME = /^(containerd v?1\.|docker )/;

export const DRIVER = "cgroupDriver";
export const DRIVER_UNPROVEN =
  "before Kubernetes 1.35, /configz shows the cgroupDriver of the kubelet's file even where the runtime has overruled it";

/** A field stands for all that are below it. */
export function covers(field: string, path: string): boolean {
  return path === field || path.startsWith(`${field}.`);
}

export function whyLeftOut(path: string, ignored: string[]): string | undefined {
  if (OWN_TO_A_NODE.includes(path)) return "each node has its own value";
  return ignored.some((field) => covers(field, path)) ? "--ignore-field names it" : undefined;
}

/** A file that was copied from a node may bind to that node's address. `owners` gives each address's node. */
export function whyOfOneNode(path: string, asked: unknown, owners: Map<string, string>): string | undefined {
  const owner = path === "healthzBindAddress" && new Set(owners.values()).size > 1 && owners.get(String(asked));
  return owner ? `it is the address of ${owner}, and each node has its own` : undefined;
}

export function mayHideDriver({ version, software, os }: ListedNode, config: PlainObject): boolean {
  if (os !== "linux" || !version?.is(">=1.28 <1.35") || SILENT_RUNTIME.test(software.runtime)) return false;
  return (valueAt(config, ["featureGates", "KubeletCgroupDriverFromCRI"]) ?? version.is(">=1.31")) === true;
}
