import { logBytes, pods, writeBytes, type PodOptions } from "nodeproof";
import { MiB } from "./units.js";

export interface StorageLimit {
  /** The label under which kubelet_evictions counts it. */
  signal: string;
  options: PodOptions;
  /** A command that takes the pod over its limit. */
  exceed: string;
  message: RegExp;
}

export function limitOf(size: string): { limits: Record<string, string> } {
  return { limits: { "ephemeral-storage": size } };
}

export const EMPTY_DIR_LIMIT: StorageLimit = {
  signal: "emptydirfs.limit",
  options: { volumes: { scratch: { emptyDir: { sizeLimit: "2Mi" } } } },
  exceed: writeBytes("/scratch/file", 3 * MiB),
  message: /EmptyDir volume "scratch" exceeds the limit "2Mi"/,
};

/** The second container's limit keeps the pod as a whole within its own. */
export const CONTAINER_LIMIT: StorageLimit = {
  signal: "ephemeralcontainerfs.limit",
  options: {
    spec: {
      containers: [
        pods.container("main", { script: "trap 'exit 143' TERM; sleep 600 & wait", resources: limitOf("2Mi") }),
        pods.container("roomy", { resources: limitOf("20Mi") }),
      ],
    },
  },
  exceed: `(${logBytes(3 * MiB)}) >/proc/1/fd/1`,
  message: /Container main exceeded its local ephemeral storage limit "2Mi"/,
};

export const POD_LIMIT: StorageLimit = {
  signal: "ephemeralpodfs.limit",
  options: { ...limitOf("2Mi"), volumes: { scratch: {} } },
  exceed: writeBytes("/scratch/file", 3 * MiB),
  message: /Pod ephemeral local storage usage exceeds the total limit of containers 2Mi/,
};
