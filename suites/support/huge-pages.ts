import { parseQuantity, type TestNode } from "nodeproof";

/** The node's huge pages of every size, in bytes. */
export async function hugePageBytes(node: TestNode): Promise<number> {
  const capacities = Object.entries((await node.object()).status?.capacity ?? {});
  return capacities.reduce((sum, [name, size]) => sum + (name.startsWith("hugepages-") ? parseQuantity(size) : 0), 0);
}
