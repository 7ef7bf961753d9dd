// Two signals also move with work that is no pod's: the whole host's processes, and the node's daemons and page cache.
import { NODE_MEMORY, PIDS, present, type Pressure, type TestNode } from "nodeproof";

/** The kernel's count of all threads, less those that the node can see. */
const THREADS_ELSEWHERE = `read -r one five fifteen threads last </proc/loadavg
  set -- /proc/[0-9]*/task/*; echo $((\${threads#*/} - $#))`;

async function usedByOthers(node: TestNode, pressure: Pressure): Promise<number> {
  if (pressure === PIDS) return Number(await node.sh(THREADS_ELSEWHERE));
  if (pressure !== NODE_MEMORY) return 0;
  const { memory, systemContainers = [] } = (await node.summary()).node;
  const pods = systemContainers.find(({ name }) => name === "pods")?.memory?.workingSetBytes;
  return present(memory?.workingSetBytes, "the node's working set") - present(pods, "the pods' working set");
}

/**
 * Runs a spec whose pods use this share of the headroom. Its failure is an error of the host if other work has freed
 * so much that the pods no longer cross the threshold, or has taken so much that it is crossed without them.
 */
export async function unlessDisturbed(
  node: TestNode,
  pressure: Pressure,
  share: number,
  spec: () => Promise<void>,
): Promise<void> {
  const read = (): Promise<number> => usedByOthers(node, pressure).catch(() => NaN);
  const before = await read();
  try {
    await spec();
  } catch (cause) {
    const taken = (await read()) - before;
    const isDisturbed = taken >= 0.75 * pressure.headroom || -taken >= (share - 1) * pressure.headroom;
    if (!isDisturbed) throw cause;
    const moved = `other work moved ${pressure.signal} by ${-taken}, with a headroom of ${pressure.headroom}`;
    throw new Error(`${moved}, so run this spec on a quieter host. It ended with: ${String(cause)}`, { cause });
  }
}
