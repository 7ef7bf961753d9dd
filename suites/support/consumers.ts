import {
  check,
  eventually,
  expect,
  pods,
  type Pod,
  type PodOptions,
  type Pressure,
  type TestNode,
  type TestPod,
} from "nodeproof";

/**
 * An idle pod that can be told to use any of the resources. It fails on SIGTERM, because from 1.27 an evicted pod that
 * exits with 0 has Succeeded.
 */
export function consumer(options: PodOptions = {}): Pod {
  return pods.idle({ name: "consumer", volumes: { scratch: {} }, first: "trap 'exit 143' TERM", ...options });
}

/** Starts pods and waits until the kubelet has measured them, because it ranks a pod without statistics first. */
export function runMeasured<Manifests extends Pod[]>(
  node: TestNode,
  ...manifests: Manifests
): Promise<{ [Index in keyof Manifests]: TestPod }> {
  const start = async (manifest: Pod): Promise<TestPod> => {
    const pod = await node.run(manifest);
    await eventually(`${pod.name} is measured`, async () => {
      expect(await pod.stats()).to.include.keys("memory", "volume");
    });
    return pod;
  };
  return Promise.all(manifests.map(start)) as Promise<{ [Index in keyof Manifests]: TestPod }>;
}

/** Makes a pod use a share of the headroom. It may be evicted before it is done, which is no error. */
export async function consume(pod: TestPod, pressure: Pressure, share = 1.5): Promise<void> {
  await pod.exec(["sh", "-c", pressure.use(pressure.headroom * share)]);
}

/** Like `consume`, for memory or disk, and waits until the pod's own statistics show it. */
export async function consumeMeasured(pod: TestPod, pressure: Pressure, share: number): Promise<void> {
  await consume(pod, pressure, share);
  await eventually(`the usage of ${pod.name} is measured`, async () => {
    const { memory, containers = [], volume = [] } = await pod.stats();
    const readings =
      pressure.resource === "memory"
        ? [memory?.workingSetBytes, containers[0]?.memory?.workingSetBytes]
        : [volume.find(({ name }) => name === "scratch")?.[pressure.unit === "bytes" ? "usedBytes" : "inodesUsed"]];
    for (const used of readings) expect(used ?? 0).to.be.at.least(pressure.headroom * share);
  });
}

/**
 * Waits until a pod is evicted, and returns its status. By default it allows for an earlier victim, on whose clean-up
 * the kubelet may spend 30 s. `name` is the check's.
 */
export function untilEvicted(
  pod: TestPod,
  {
    meanwhile,
    within = 90,
    name = "the pod's state",
  }: { meanwhile?: () => Promise<void>; within?: number; name?: string } = {},
): Promise<NonNullable<Pod["status"]>> {
  const isEvicted = async (): Promise<NonNullable<Pod["status"]>> => {
    await meanwhile?.();
    const status = await pod.status();
    check(name, `${status.phase}, ${status.reason ?? "with no reason"}`, (it) => it.to.equal("Failed, Evicted"));
    return status;
  };
  return eventually(`${pod.name} is evicted`, isEvicted, { within });
}
