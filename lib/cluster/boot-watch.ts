import { poll } from "../base/poll.js";
import { HostError } from "../base/errors.js";
import type { Engine } from "../host/engine.js";
import { CONFIG_FILE } from "../kubelet/node-files.js";
import { CRASH_LOOP, KubeletRefusal } from "../kubelet/readiness.js";
import { KubeletService } from "../kubelet/service.js";
import { connectEngine, NodeContainer } from "./node-container.js";
import { containersOf } from "./ownership.js";

async function refusalOn(node: NodeContainer): Promise<KubeletRefusal | undefined> {
  // The kubelet may be started before kubeadm has written its files, and those crashes mean nothing.
  const configuredAt = await node.sh(
    'times=$(stat --format=%.6Y "$1" /etc/kubernetes/*kubelet.conf); echo "$times" | sort -n | tail -n 1',
    CONFIG_FILE,
  );
  const words = await new KubeletService(node).crash(configuredAt, CRASH_LOOP);
  return words === undefined ? undefined : new KubeletRefusal(node.name, words);
}

/** Resolves when a kubelet on one of the nodes that exist crash-loops, which kind would notice only minutes later. */
export async function firstRefusal(
  engine: Engine,
  cluster: string,
  timeoutScale: number,
  signal: AbortSignal,
): Promise<KubeletRefusal> {
  const client = await connectEngine(engine.env);
  const nodes = await containersOf(engine, cluster);
  let turn = 0;
  // One node a turn, to take little from the boot.
  const attempt = async (): Promise<KubeletRefusal> => {
    const name = nodes[turn++ % nodes.length];
    const refusal = name && (await refusalOn(new NodeContainer(client, name, signal)));
    if (!refusal) throw new HostError("no kubelet has crashed");
    return refusal;
  };
  return poll(attempt, { timeoutMs: Infinity, intervalMs: 1000 * timeoutScale, signal });
}
