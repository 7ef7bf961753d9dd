import { randomBytes } from "node:crypto";
import type { Container, Pod } from "../../kube/objects.js";
import { OUTLIVE_START } from "./commands.js";
import { pods, type PodOptions } from "./pods.js";

/** A name that no other spec or run has. */
export function uniqueName(prefix: string): string {
  return `${prefix}-${randomBytes(4).toString("hex")}`;
}

/**
 * A pod that wants a whole CPU and is limited to fewer cores, by default 0.1. It runs `then` once the load has begun,
 * whose process id is $! and is in /tmp/busy.pid.
 */
export function busyPod(cores = 0.1, then = ""): Pod {
  return pods.guaranteed({ name: "busy", cpu: cores, first: `while :; do :; done & echo $! >/tmp/busy.pid\n${then}` });
}

/** An idle pod whose containers restart when they exit. */
export function restartingPod(options: PodOptions & { first?: string } = {}): Pod {
  return pods.idle({ ...options, spec: { restartPolicy: "Always", ...options.spec } });
}

/** A pod that runs a short script once, for what it logs. */
export function loggingPod(script: string, options?: PodOptions): Pod {
  return pods.script(`${OUTLIVE_START}\n${script}`, options);
}

/** An init container that runs beside the others: the given container, or one of this name, which by default idles. */
export function sidecar(
  container: string | Container,
  fields: Partial<Container> & { script?: string } = {},
): Container {
  const { name, ...given } = typeof container === "string" ? { name: container } : container;
  return pods.container(name, { ...given, restartPolicy: "Always", ...fields });
}
