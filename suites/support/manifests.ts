import type { Pod } from "nodeproof";

/** A threshold that a spec never reaches. */
export const PATIENT = { failureThreshold: 1000 } as const;

/** The manifest under exactly this name, with no other metadata. */
export function withName(manifest: Pod, name: string): Pod {
  return { ...manifest, metadata: { name } };
}
