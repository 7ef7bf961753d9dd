import { setTimeout as sleep } from "node:timers/promises";
import { pace } from "../../base/pace.js";
import { poll } from "../../base/poll.js";
import { HostError } from "../../base/errors.js";
import type { Engine } from "./engine/engine.js";
import { connectEngine } from "./engine/testcontainers.js";
import { CONFIG_FILE } from "../../kubelet/node-files.js";
import { CRASH_LOOP, KubeletRefusal } from "../../kubelet/readiness.js";
import { KubeletService } from "../../kubelet/service.js";
import { controlPlaneFault } from "./control-plane.js";
import { NodeContainer } from "./node/node-container.js";
import { containersOf } from "./ownership.js";

/** On a slow host the API server may give up on etcd once or twice before both are up. */
const HOPELESS_ENDINGS = 3;
/** On a host that is known to be slow, looking would otherwise take much of the CPU that the boot needs. */
const PAUSE_IN_LOOKS = 8;

async function refusalOn(node: NodeContainer): Promise<KubeletRefusal | undefined> {
  // The kubelet may be started before kubeadm has written its files, and those crashes mean nothing.
  const configuredAt = await node.sh(
    'times=$(stat --format=%.6Y "$1" /etc/kubernetes/*kubelet.conf); echo "$times" | sort -n | tail -n 1',
    CONFIG_FILE,
  );
  const words = await new KubeletService(node).crash(configuredAt, CRASH_LOOP);
  return words === undefined ? undefined : new KubeletRefusal(node.name, words);
}

/** Resolves when a kubelet or a pod of the control plane crash-loops, which kind would notice only minutes later. */
export async function firstCrashLoop(engine: Engine, cluster: string, signal: AbortSignal): Promise<Error> {
  const client = await connectEngine(engine.env);
  const nodes = (await containersOf(engine, cluster)).map((name) => new NodeContainer(client, name, signal));
  const controlPlane = new NodeContainer(client, `${cluster}-control-plane`, signal);
  const looks = [
    ...nodes.map((node) => async (): Promise<Error | undefined> => {
      const refusal = await refusalOn(node);
      return refusal && ((await controlPlaneFault(controlPlane, { endings: CRASH_LOOP, since: Infinity })) ?? refusal);
    }),
    () => controlPlaneFault(controlPlane, { endings: HOPELESS_ENDINGS, since: Infinity }),
  ];
  let turn = 0;
  // One look a turn, to take little from the boot.
  const attempt = async (): Promise<Error> => {
    const began = performance.now();
    const crashLoop = await looks[turn++ % looks.length]?.().catch(() => undefined);
    if (crashLoop) return crashLoop;
    if (pace.slowdown > 1) await sleep(PAUSE_IN_LOOKS * (performance.now() - began), undefined, { signal });
    throw new HostError("nothing has crashed");
  };
  return poll(attempt, { patience: Infinity, intervalMs: 1000, signal });
}
