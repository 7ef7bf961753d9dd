import { randomBytes } from "node:crypto";
import { parseQuantity, present, type TestNode } from "nodeproof";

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

/** The ids of the processes on the node whose command line has the marker, leaving out the search itself. */
export async function processesWith(node: TestNode, marker: string): Promise<string[]> {
  const pattern = `[${marker.charAt(0)}]${marker.slice(1)}`;
  return (await node.sh('pgrep --full "$1" || true', pattern)).split("\n").filter(Boolean);
}
