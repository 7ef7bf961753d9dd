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

/** Makes a command let go of an exec's streams, of which a shell keeps copies while it runs a redirected builtin. */
function detached(command: string): string {
  return `(exec </dev/null >/dev/null 2>&1; ${command})`;
}

/** A command that leaves a process behind which holds this much anonymous memory: dd's buffer, stuck in a full pipe. */
export function holdMemory(bytes: number): string {
  return `${detached(`dd if=/dev/zero bs=${bytes} count=1 | sleep 2147483647`)} &`;
}

/** A command that leaves this many processes behind. */
export function holdProcesses(count: number): string {
  return detached(`for i in $(seq ${count}); do sleep 600 & done`);
}

/** A command that waits until a file exists. */
export function awaitFile(path: string): string {
  return `until [ -e ${path} ]; do sleep 0.1; done`;
}

/** A command that waits until an idle container has run its first script, and so has set its traps. */
export const AWAIT_IDLE: string = awaitFile("/proc/1/fd/9");

/** A command that makes an idle container exit. */
export const END_IDLE: string = `${AWAIT_IDLE}; kill 1`;

/** A command that ends the load of a busy pod. */
export const END_LOAD: string = `${AWAIT_IDLE}; kill $(cat /busy.pid)`;

export const BUSY_CORES = 0.1;

/** A pod that wants a whole CPU and is limited to fewer cores. */
export function busyPod(cores: number = BUSY_CORES): Pod {
  return pods.guaranteed({ name: "busy", cpu: cores, first: "while :; do :; done & echo $! >/busy.pid" });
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

/** Makes an idle container exit. The exec may die with the container, so its exit code says nothing. */
export async function endContainer(pod: TestPod, container?: string): Promise<void> {
  await pod.exec(["sh", "-c", END_IDLE], container);
}

/** Makes an idle container exit, and waits for its successor. */
export async function restartContainer(pod: TestPod, container?: string): Promise<void> {
  await endContainer(pod, container);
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
