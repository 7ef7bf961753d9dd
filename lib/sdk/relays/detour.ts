import type { Detour } from "../declare/scope.js";
import { runningSpec } from "../declare/shared-state.js";
import type { TestNode } from "../handles/test-node.js";
import type { OpenSocket } from "../node/sockets.js";

/** Restarts the kubelet so that it goes through a relay, and returns how to undo that before the spec's end. */
export async function takeDetour(
  node: TestNode,
  caller: string,
  { listen, ...detour }: Omit<Detour, "reopen"> & { listen: () => Promise<Pick<OpenSocket, "close">> },
): Promise<() => Promise<void>> {
  const { scope } = runningSpec(caller);
  if (scope.detours.has(caller)) throw new Error(`${caller} was called while its relay is open`);
  const restart = (): Promise<void> => {
    const { settings, options } = scope.reconfigured;
    return node.kubelet.reconfigure(settings, { ...options, keepState: true });
  };
  let socket = await listen();
  const reopen = async (): Promise<void> => {
    await socket.close();
    socket = await listen();
  };
  scope.detours.set(caller, { ...detour, reopen });
  await restart();
  return async () => {
    if (!scope.detours.delete(caller)) return;
    await restart();
    await socket.close();
  };
}
