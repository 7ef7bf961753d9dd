import { HostError, messageOf } from "../../base/errors.js";
import { CRASH_LOOP } from "../../kubelet/readiness.js";
import type { KindAccess } from "./access.js";
import type { Engine } from "./engine/engine.js";
import { killing } from "./node/kill.js";

const RESTART_SECONDS = 60;

/** Restarts a worker that is broken. If the engine or the control plane is at fault, it throws that cause instead. */
export async function restartNode(
  { engine, signal }: { engine: Engine; signal: AbortSignal },
  cluster: KindAccess,
  node: string,
  onRestart: () => void,
): Promise<void> {
  const bounds = { signal, patience: RESTART_SECONDS };
  // A dead engine takes the API server's port with it.
  await engine.docker(["ps", "--quiet"], bounds);
  const { api, control } = cluster.node(node, signal);
  const fault = await control.controlPlaneFault({ endings: 1, since: Infinity });
  if (fault) throw fault;
  await api.text("/healthz").catch(async (error: unknown) => {
    const crashLoop = await control.controlPlaneFault({ endings: CRASH_LOOP, since: 0 });
    throw crashLoop ?? new HostError(`the API server does not answer: ${messageOf(error)}`);
  });
  onRestart();
  await killing(engine, ["restart", "-t", "0"], [node], bounds);
}
