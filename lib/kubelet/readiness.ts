import { HostError, KubeletError, messageOf } from "../base/errors.js";
import { pace } from "../base/pace.js";
import { poll } from "../base/poll.js";
import type { KubeletEndpoints } from "./endpoints.js";
import type { NodeObject } from "../kube/objects.js";
import type { KubeletService } from "./service.js";

/** The kubelet crashes on every start. */
export class KubeletRefusal extends KubeletError {
  /** The kubelet's own last error. */
  readonly words: string;

  constructor(nodeName: string, words: string) {
    super(`the kubelet on ${nodeName} does not start: ${words}`);
    this.words = words;
  }
}

/** One crash may be a race that systemd's restart mends; two are a loop. */
export const CRASH_LOOP = 2;
const START_SECONDS = 90;
const CRASH_CHECK_MS = 1500;

/** The container manager starts after the endpoints do, and may yet end the kubelet. Its last step opens this socket. */
const LAST_SOCKET = "device-plugins/kubelet.sock";

export interface StartOptions {
  /** False for a kubelet that the API server cannot reach. It is then awaited on its node, and need not be Ready. */
  reachable?: boolean;
}

async function assertStarted(service: KubeletService): Promise<void> {
  if (!(await service.listensOn(LAST_SOCKET))) throw new HostError("its container manager has not started");
}

async function assertContainerManagerIsUp(endpoints: KubeletEndpoints, service: KubeletService): Promise<void> {
  if (await service.listensOn(LAST_SOCKET)) return;
  const gates = (await endpoints.configz()).featureGates as Record<string, boolean> | undefined;
  if (gates?.DevicePlugins ?? gates?.AllBeta ?? true) throw new HostError("its container manager has not started");
}

async function assertServing(endpoints: KubeletEndpoints, service: KubeletService): Promise<void> {
  await assertContainerManagerIsUp(endpoints, service);
  // Stats answer only once the runtime and cAdvisor are up.
  const summary = await endpoints.summary().catch(async (error: unknown) => {
    // Without that isolation the kubelet measures no file system, and has only the brief Summary.
    if ((await endpoints.configz()).localStorageCapacityIsolation !== false) throw error;
    return endpoints.summary({ onlyCpuAndMemory: true });
  });
  // After a restart of containers, the address in the Node's status may be another node's.
  if (summary.node.nodeName !== endpoints.name) throw new HostError(`${summary.node.nodeName} answers at its address`);
  await endpoints.text("/healthz");
  const node = await endpoints.api.get<NodeObject>(`/api/v1/nodes/${endpoints.name}`);
  const ready = node.status?.conditions?.find(({ type }) => type === "Ready");
  if (ready?.status !== "True") throw new HostError(`the node is not Ready: ${ready?.message ?? "no status yet"}`);
}

/** Waits until a kubelet that was started at `since` serves, and ends at once when it crash-loops. */
export async function untilServing(
  { endpoints, service }: { endpoints: KubeletEndpoints; service: KubeletService },
  since: string,
  { reachable = true }: StartOptions = {},
): Promise<void> {
  const { signal } = endpoints.api;
  let checkedAt = Date.now();
  const attempt = async (): Promise<void> => {
    try {
      await (reachable ? assertServing(endpoints, service) : assertStarted(service));
    } catch (error) {
      if (Date.now() - checkedAt < CRASH_CHECK_MS) throw error;
      const words = await service.crash(since, CRASH_LOOP);
      checkedAt = Date.now();
      throw words === undefined ? error : new KubeletRefusal(endpoints.name, words);
    }
  };
  try {
    await poll(attempt, {
      patience: START_SECONDS,
      signal,
      isPending: (error) => !(error instanceof KubeletRefusal),
    });
  } catch (error) {
    if (error instanceof KubeletRefusal || signal.aborted) throw error;
    // With the API server silent too, this throws, and the kubelet is not blamed.
    await endpoints.api.text("/healthz");
    throw new KubeletError(
      `the kubelet on ${endpoints.name} did not serve within ${pace.seconds(START_SECONDS)} s: ${messageOf(error)}`,
    );
  }
}
