import { sharedState } from "../../sdk/declare/shared-state.js";
import type { TestNode } from "../../sdk/handles/test-node.js";

type Charge = (error: unknown) => void;

const charges: WeakMap<object, Charge> = new WeakMap();
let latest: Charge | undefined;

function chargeUncaught(error: unknown): void {
  const node = sharedState.running.getStore()?.node;
  ((node && charges.get(node)) ?? latest)?.(error);
}

/** Gives a spec the uncaught errors of its own code, even after it has ended, and those of unknown origin while it is the latest. */
export function chargeUncaughtTo(node: TestNode, charge: Charge): void {
  if (!latest) process.on("uncaughtException", chargeUncaught).on("unhandledRejection", chargeUncaught);
  charges.set(node, (latest = charge));
}
