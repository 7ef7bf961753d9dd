import { eventually, expect, pods, present, type Container, type Pod, type PodOptions, type TestPod } from "nodeproof";
import { KiB } from "./units.js";

/** A command that writes a file of this size, through to the disk. */
export function writeBytes(path: string, bytes: number): string {
  return `dd if=/dev/zero of=${path} bs=64k count=${bytes / (64 * KiB)} conv=fsync 2>/dev/null`;
}

/** A command that logs this many bytes, in lines so long that the runtime's prefixes add under 1%. */
export function logBytes(bytes: number): string {
  return `head -c ${bytes} /dev/zero | tr '\\0' x | fold -w 8000; echo`;
}

/** A command that leaves a process behind which holds this much anonymous memory: dd's buffer, stuck in a full pipe. */
export function holdMemory(bytes: number): string {
  return `(dd if=/dev/zero bs=${bytes} count=1 | sleep 2147483647) </dev/null >/dev/null 2>&1 &`;
}

export const BUSY_CORES = 0.1;

/** A pod that wants a whole CPU and is limited to fewer cores. */
export function busyPod(cores: number = BUSY_CORES): Pod {
  return pods.guaranteed({ name: "busy", cpu: cores, first: "while :; do :; done &" });
}

/** A crowded host may give a pod less than BUSY_CORES, and a limit that is not reached throttles nothing. */
export function throttledPod(): Pod {
  return busyPod(0.02);
}

/** An idle pod whose containers restart when they exit. */
export function restartingPod(options: PodOptions & { first?: string } = {}): Pod {
  return pods.idle({ ...options, spec: { restartPolicy: "Always", ...options.spec } });
}

export function sidecar(name: string, fields: Partial<Container> & { script?: string } = {}): Container {
  return pods.container(name, { restartPolicy: "Always", ...fields });
}

export function untilRestarted(pod: TestPod, container?: string): Promise<void> {
  return eventually(`the container of ${pod.name} runs again`, async () => {
    const { restartCount, state } = await pod.containerStatus(container);
    expect(restartCount, "its restarts").to.be.above(0);
    expect(state, "its state").to.have.property("running");
  });
}

/** Makes an idle container exit, and waits for its successor. */
export async function restartContainer(pod: TestPod, container?: string): Promise<void> {
  // The exec may die with the container, so its exit code says nothing. Process 1 has its trap once it has a child.
  await pod.exec(["sh", "-c", "until pidof sleep; do usleep 50000; done; kill 1"], container);
  await untilRestarted(pod, container);
}

export function untilReady(pod: TestPod, ready = true): Promise<void> {
  return eventually(`pod ${pod.name} is ${ready ? "ready" : "not ready"}`, async () => {
    expect(isReady(await pod.object()), "its Ready condition").to.equal(ready);
  });
}

export function isReady({ status }: Pod): boolean {
  return status?.conditions?.some((condition) => condition.type === "Ready" && condition.status === "True") ?? false;
}

export function withName(manifest: Pod, name: string): Pod {
  return { ...manifest, metadata: { name } };
}

/** The id of a pod's first container without the runtime's scheme, as cgroups and cAdvisor have it. */
export async function runtimeIdOf(pod: TestPod): Promise<string> {
  return present((await pod.containerStatus()).containerID, "the container's id").replace(/^.*:\/\//, "");
}
