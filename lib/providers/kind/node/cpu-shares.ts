import type { Engine } from "../engine/engine.js";

export const SHARES_OF_A_LANE = 1024;
const UPDATE_SECONDS = 30;

/** Gives nodes the CPU share of this many lanes. An engine that may not set shares, as a rootless one, only makes a run slower. */
export async function weighAsLanes(
  { engine, signal }: { engine: Engine; signal: AbortSignal },
  nodes: string[],
  lanes: number,
): Promise<void> {
  const args = ["update", `--cpu-shares=${lanes * SHARES_OF_A_LANE}`, ...nodes];
  await engine.tryDocker(args, { signal, patience: UPDATE_SECONDS }).catch(() => undefined);
}
