import { randomBytes } from "node:crypto";
import type { Container, Pod } from "../../kube/objects.js";
import { OUTLIVE_START } from "./commands.js";
import { pods, type PodOptions } from "./pods.js";

/** A name that no other spec or run has. */
export function uniqueName(prefix: string): string {
  return `${prefix}-${randomBytes(4).toString("hex")}`;
}

/** The default CPU limit of a busy pod. */
export const BUSY_CORES = 0.1;

/** A pod that wants a whole CPU and is limited to fewer cores. It runs `then` once the load, which is $!, has begun. */
export function busyPod(cores: number = BUSY_CORES, then = ""): Pod {
  return pods.guaranteed({ name: "busy", cpu: cores, first: `while :; do :; done & echo $! >/tmp/busy.pid\n${then}` });
}

/** A crowded host may give a pod less than BUSY_CORES, and a limit that is not reached throttles nothing. */
export function throttledPod(then = ""): Pod {
  return busyPod(0.02, then);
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

/** The manifest under exactly this name, with no other metadata. */
export function withName(manifest: Pod, name: string): Pod {
  return { ...manifest, metadata: { name } };
}
