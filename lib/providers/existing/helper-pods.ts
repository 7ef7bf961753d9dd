import { HostError } from "../../base/errors.js";
import { poll } from "../../base/poll.js";
import type { KubeApi } from "../../kube/api.js";
import { createPod } from "../../kube/create-pod.js";
import type { Container, Pod, PodSpec } from "../../kube/objects.js";
import type { Workload } from "../../model/workload.js";
import { HOST_FACTS_SCRIPT } from "../host-facts.js";

const START_SECONDS = 300;
const NO_IMAGE = /^(ErrImage|ImagePullBackOff|InvalidImageName|ImageInspectError)/;
/** The shell of a run that was killed ends by itself. */
const SHELL_SECONDS = 6 * 3600;

export class NoImageError extends HostError {}

/** The pod's kubelet lacked room for it. */
class NoRoomError extends HostError {
  readonly lackedRoom = true;
}

function podOf(
  name: string,
  node: string,
  workload: Workload,
  container: Partial<Container>,
  spec: Partial<PodSpec>,
): Pod {
  return {
    metadata: { generateName: `${name}-` },
    spec: {
      nodeName: node,
      containers: [{ name, image: workload.image, imagePullPolicy: workload.pullPolicy, ...container }],
      imagePullSecrets: workload.pullSecret ? [{ name: workload.pullSecret }] : undefined,
      tolerations: [{ operator: "Exists" }],
      restartPolicy: "Never",
      terminationGracePeriodSeconds: 1,
      automountServiceAccountToken: false,
      ...spec,
    },
  };
}

/** It shows that the workload runs, and gives the host's facts as its termination message, which takes no further right to read. */
export function probePod(node: string, workload: Workload): Pod {
  const script = `exec >/dev/termination-log; cat /sys/devices/system/cpu/online${HOST_FACTS_SCRIPT}`;
  const securityContext = { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } };
  const user = { runAsUser: 65534, runAsNonRoot: true, seccompProfile: { type: "RuntimeDefault" } };
  return podOf("probe", node, workload, { command: ["sh", "-c", script], securityContext }, { securityContext: user });
}

export function shellPod(node: string, workload: Workload): Pod {
  const container = { command: ["sleep", String(SHELL_SECONDS)], securityContext: { privileged: true, runAsUser: 0 } };
  return podOf("shell", node, workload, container, { hostPID: true });
}

/** Creates a pod, and waits until it is in a phase. */
export async function runHelperPod(
  api: KubeApi,
  namespace: string,
  manifest: Pod,
  phase: "Running" | "Succeeded",
): Promise<Pod> {
  const { metadata } = await createPod(api, namespace, manifest);
  const attempt = async (): Promise<Pod> => {
    const pod = await api.get<Pod>(`/api/v1/namespaces/${namespace}/pods/${metadata?.name}`);
    const { status = {} } = pod;
    if (status.phase === phase) return pod;
    const { waiting, terminated } = status.containerStatuses?.[0]?.state ?? {};
    const { reason = "", message } = waiting ?? terminated ?? status;
    const why = [reason, message].filter(Boolean).join(": ");
    if (NO_IMAGE.test(reason)) throw new NoImageError(why);
    if (status.reason?.startsWith("OutOf")) throw new NoRoomError(`${status.reason}: ${status.message}`);
    const error = new HostError(
      `the pod ${metadata?.name} on ${manifest.spec?.nodeName} is ${status.phase}${why && `: ${why}`}`,
    );
    throw Object.assign(error, { isPending: status.phase !== "Failed" && status.phase !== "Succeeded" });
  };
  const isPending = (error: Error): boolean => Reflect.get(error, "isPending") === true;
  return poll(attempt, { patience: START_SECONDS, signal: api.signal, isPending });
}
