import { randomBytes } from "node:crypto";
import { eventually, expect, parseQuantity, present, type TestNode, type TestPod } from "nodeproof";

const SPENT_FOLDERS = "/var/lib/nodeproof-spent";

export function uniqueName(prefix: string): string {
  return `${prefix}-${randomBytes(4).toString("hex")}`;
}

/** The node's own clock in seconds, which need not be that of the machine that runs the specs. */
export async function nodeTime(node: TestNode): Promise<number> {
  return Number(await node.sh("date +%s.%3N"));
}

export async function capacityOf(node: TestNode, resource: string): Promise<number> {
  const { status } = await node.object();
  return parseQuantity(present(status?.capacity?.[resource], `the node's capacity of ${resource}`));
}

export async function allocatableOf(node: TestNode, resource: string): Promise<number> {
  const { status } = await node.object();
  return parseQuantity(present(status?.allocatable?.[resource], `the node's allocatable ${resource}`));
}

/** A folder on the node that outlives pods, but not the spec. */
export async function nodeFolder(node: TestNode): Promise<string> {
  const path = `/var/lib/${uniqueName("nodeproof")}`;
  // Pods may still be writing in it when the spec ends, so it is only set aside then, for a later spec to remove.
  node.defer(() => node.sh('mv "$1" "$2"', path, SPENT_FOLDERS));
  await node.sh('rm -rf "$2"; mkdir "$1" "$2"', path, SPENT_FOLDERS);
  return path;
}

/**
 * The number of containers that have a process with the marker in its command line. A shell's forks may share its
 * command line, so processes are not counted. The brackets leave out the search itself.
 */
export async function containersWith(node: TestNode, marker: string): Promise<number> {
  const script = 'for pid in $(pgrep --full "$1"); do readlink /proc/$pid/ns/pid || true; done | sort -u | wc -l';
  return Number(await node.sh(script, `[${marker.charAt(0)}]${marker.slice(1)}`));
}

export function untilContainersWith(node: TestNode, marker: string, count: number): Promise<unknown> {
  return eventually(`${count} containers run ${marker}`, async () =>
    expect(await containersWith(node, marker), "their number").to.equal(count),
  );
}

/** The number of processes in a pod's cgroups, its sandbox's included. */
export async function processesOf(node: TestNode, pod: TestPod): Promise<number> {
  // A cgroup's name has the pod's UID, with underscores under systemd.
  return Number(await node.sh('{ grep -ls "$1" /proc/[0-9]*/cgroup || true; } | wc -l', pod.uid.slice(-12)));
}
