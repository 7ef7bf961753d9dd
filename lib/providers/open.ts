import type { ExistingAddress } from "./existing/access.js";
import type { KindAddress } from "./kind/access.js";
import type { ClusterAccess } from "./provider.js";

/** All that another process needs to work with a cluster. */
export type ClusterAddress = KindAddress | ExistingAddress;

/** Loads only the provider at hand, so that an existing cluster needs nothing of Docker's. */
export async function openCluster(address: ClusterAddress): Promise<ClusterAccess> {
  return address.provider === "kind"
    ? (await import("./kind/access.js")).KindAccess.open(address)
    : (await import("./existing/access.js")).ExistingAccess.open(address);
}
