import type { TestPod } from "nodeproof";

const XFS = "58465342";

/**
 * The most that an open log may take of its disk, given the most that it would take without a reserve. XFS reserves
 * space beyond the end of a growing file, up to twice its last extent and rounded up to a power of two.
 */
export async function mostForLog(pod: TestPod, bytes: number): Promise<number> {
  // The hosts file is on the kubelet's disk, which mostly holds the logs too.
  return (await pod.sh("stat -f -c %t /etc/hosts")) === XFS ? 5 * bytes : bytes;
}
