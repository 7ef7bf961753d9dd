import { expect } from "chai";
import { parseQuantity } from "../../parse/quantity.js";
import { present } from "../checks/present.js";
import type { TestNode } from "../handles/test-node.js";
import { eventually } from "../waits/waits.js";

/** The node's own clock in seconds, which need not be that of the machine that runs the specs. Needs `host`. */
export async function nodeTime(node: TestNode): Promise<number> {
  // A busybox may print text in place of the fraction.
  return parseFloat(await node.sh("date +%s.%3N"));
}

/** The node's capacity of a resource, in bytes, cores or pieces. */
export async function capacityOf(node: TestNode, resource: string): Promise<number> {
  const { status } = await node.object();
  return parseQuantity(present(status?.capacity?.[resource], `the node's capacity of ${resource}`));
}

/** How much of a resource the node has for pods, in bytes, cores or pieces. */
export async function allocatableOf(node: TestNode, resource: string): Promise<number> {
  const { status } = await node.object();
  return parseQuantity(present(status?.allocatable?.[resource], `the node's allocatable ${resource}`));
}

/**
 * The number of containers that have a process with the marker in its command line. A shell's forks may share its
 * command line, so processes are not counted. The brackets leave out the search itself. Needs `host`.
 */
export async function containersWith(node: TestNode, marker: string): Promise<number> {
  const script = 'for pid in $(pgrep -f "$1"); do readlink /proc/$pid/ns/pid || true; done | sort -u | wc -l';
  return Number(await node.sh(script, `[${marker.charAt(0)}]${marker.slice(1)}`));
}

/** Waits until `containersWith` gives this count. Needs `host`. */
export function untilContainersWith(node: TestNode, marker: string, count: number): Promise<unknown> {
  return eventually(`${count} containers run ${marker}`, async () =>
    expect(await containersWith(node, marker), "their number").to.equal(count),
  );
}
