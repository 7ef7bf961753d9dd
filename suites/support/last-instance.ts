import type { Requirements } from "nodeproof";

/**
 * For a spec that needs a container's last instance, its `lastState` or its log. Garbage collection counts an instance
 * that is created and not yet started as dead, and by default would remove the one before it.
 */
export const KEEPS_LAST_INSTANCE = {
  access: "exclusive",
  flags: ["--maximum-dead-containers-per-container=2"],
} satisfies Requirements;
