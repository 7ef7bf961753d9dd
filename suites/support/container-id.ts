import { present } from "nodeproof";

/** A containerID of a pod's status without its scheme, as the runtime, the cgroups and the log files name it. */
export function bareId(containerID: string | undefined): string {
  return present(containerID, "the container's id").replace(/^.*:\/\//, "");
}
