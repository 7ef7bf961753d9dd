import { withDeadline } from "../../base/abort.js";
import { HostError, messageOf } from "../../base/errors.js";
import { shortHash } from "../../base/text.js";
import { Cluster, type BootedCluster, type BootRequest } from "./cluster.js";
import { hasStaleAddress } from "../../kubelet/node-address.js";
import type { ImageContext } from "./image/store.js";

const CHECK_SECONDS = 30;

/** Equal for clusters that differ at most in their number of workers. */
export function reuseKeyOf({ image, config }: Pick<BootRequest, "image" | "config">, hasOwnKubelet: boolean): string {
  const kinds = new Set(config.nodes?.map((node) => JSON.stringify(node)));
  return shortHash([image.digest, image.bootable, { ...config, nodes: [...kinds] }, hasOwnKubelet]);
}

/** Takes over the cluster that an earlier run kept under this key. One that is unfit is removed. */
export async function findReusable(
  context: ImageContext,
  key: string,
  workers: number,
): Promise<{ cluster: Cluster; booted: BootedCluster } | undefined> {
  const { signal, say } = context;
  const cluster = await Cluster.adopt(context, key);
  if (!cluster) return undefined;
  try {
    const deadline = {
      patience: CHECK_SECONDS,
      error: () => new HostError("it does not answer"),
      signal,
    };
    const booted = await withDeadline(deadline, async (bounded) => {
      const connected = await cluster.connect();
      if (connected.workers.length < workers) throw new HostError(`it has fewer than ${workers} workers`);
      const nodes = [...connected.controlPlanes, ...connected.workers].map((name) =>
        connected.access.node(name, bounded),
      );
      const fault = await nodes[0]?.control.controlPlaneFault({ endings: 1, since: Infinity });
      if (fault) throw fault;
      await connected.access.api(bounded).text("/healthz");
      for (const { shell } of nodes) {
        if (await hasStaleAddress(shell)) throw new HostError(`${shell.name} has another address than its kubelet`);
      }
      return connected;
    });
    say(`reusing the cluster ${cluster.name}`);
    return { cluster, booted };
  } catch (error) {
    say(`replacing the cluster ${cluster.name}: ${messageOf(error)}`);
    await cluster.remove();
    return undefined;
  }
}
