import { HostError } from "../../base/errors.js";
import { pace } from "../../base/pace.js";
import { pulseScript } from "../pulse.js";
import { poll } from "../../base/poll.js";
import { isFinal, stateName } from "../../kube/statuses.js";
import { isTransient } from "../../kube/api-error.js";
import type { KubeApi } from "../../kube/api.js";
import { createPod } from "../../kube/create-pod.js";
import type { Container, ContainerStatus, Pod, PodSpec } from "../../kube/objects.js";
import { scratchPrefixOfRun } from "../../kubelet/scratch-folders.js";
import { POD_MARKS } from "../../model/left-alone.js";
import { NOBODY, type Workload } from "../../model/workload.js";
import { HOST_FACTS_SCRIPT } from "../host-facts.js";
import { SILENT_SECONDS } from "./namespaces.js";
import { PID_FILE } from "./pod-shell.js";

const START_SECONDS = 300;
const NO_IMAGE = /^(ErrImage|ImagePullBackOff|InvalidImageName|ImageInspectError)/;
const BEAT_FILE = "/dev/shm/beat";
/** Is run in the shell's pod with each heartbeat. */
export const SHELL_BEAT: string[] = ["touch", BEAT_FILE];
/** It ends when it is told to or after $1 seconds with no heartbeat, and removes the node's folders that begin with $2. */
const SHELL_SCRIPT = `
  trap 'told=yes' TERM
  read -r pid _ </proc/self/stat; echo "$pid" >${PID_FILE}
  silent=0
  while [ -z "$told" ] && [ "$silent" -lt "$1" ]; do
    if rm ${BEAT_FILE} 2>/dev/null; then silent=0; fi
    sleep 5 & wait $!
    silent=$((silent + 5))
  done
  rm -rf "/proc/1/root$2"*`;

/** The pulse of a run that was killed ends by itself. A run that is alive then starts another. */
const PULSE_SECONDS = 900;

export class NoImageError extends HostError {}

/** The pod's kubelet lacked room for it, which skips the specs that depend on the pod. */
class NoRoomError extends HostError {
  readonly skippedFor = "cluster";
}

export function podOf(
  name: string,
  node: string,
  workload: Workload,
  container: Partial<Container>,
  spec: Partial<PodSpec>,
): Pod {
  return {
    metadata: { generateName: `${name}-`, ...POD_MARKS },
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

export function asUser({ user = NOBODY }: Workload): Partial<PodSpec> {
  return { securityContext: { runAsUser: user, runAsNonRoot: true, seccompProfile: { type: "RuntimeDefault" } } };
}

export function unprivileged(script: string): Partial<Container> {
  const securityContext = { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } };
  return { command: ["sh", "-c", script], securityContext };
}

/** It shows that the workload runs, and gives the host's facts as its termination message, which takes no further right to read. */
export function probePod(node: string, workload: Workload): Pod {
  const script = `exec >/dev/termination-log; cat /sys/devices/system/cpu/online${HOST_FACTS_SCRIPT}`;
  return podOf("probe", node, workload, unprivileged(script), asUser(workload));
}

export function pulsePod(node: string, workload: Workload): Pod {
  const spec = { ...asUser(workload), activeDeadlineSeconds: PULSE_SECONDS };
  return podOf("pulse", node, workload, unprivileged(pulseScript("sleep")), spec);
}

export function shellPod(node: string, workload: Workload, run: string): Pod {
  const silence = String(Math.ceil(pace.seconds(pace.unhurried(SILENT_SECONDS))));
  const command = ["sh", "-c", SHELL_SCRIPT, "sh", silence, scratchPrefixOfRun(run)];
  const container = { command, securityContext: { privileged: true, runAsUser: 0, readOnlyRootFilesystem: false } };
  return podOf("shell", node, workload, container, { hostPID: true });
}

/** The status of the pod's own container, beside which admission may have put others. */
export function ownStatus(pod: Pod, container: string): ContainerStatus | undefined {
  const statuses = pod.status?.containerStatuses ?? [];
  return statuses.length > 1 ? statuses.find(({ name }) => name === container) : statuses[0];
}

/** Creates a pod, and waits until its own container runs or has succeeded. */
export async function runHelperPod(
  api: KubeApi,
  namespace: string,
  manifest: Pod,
  phase: "Running" | "Succeeded",
): Promise<Pod> {
  const { metadata } = await createPod(api, namespace, manifest);
  const name = manifest.spec?.containers[0]?.name ?? "";
  const attempt = async (): Promise<Pod> => {
    const pod = await api.get<Pod>(`/api/v1/namespaces/${namespace}/pods/${metadata?.name}`);
    const { status = {} } = pod;
    const { waiting, terminated } = ownStatus(pod, name)?.state ?? {};
    if ((status.phase === phase && !waiting) || (phase === "Succeeded" && terminated?.exitCode === 0)) return pod;
    const { reason = "", message } = waiting ?? terminated ?? status;
    const injected = (status.initContainerStatuses ?? []).map(
      (each) => `the injected ${each.name} is ${stateName(each)}`,
    );
    const why = [reason, message, ...injected].filter(Boolean).join(": ");
    if (NO_IMAGE.test(reason)) throw new NoImageError(why);
    if (status.reason?.startsWith("OutOf"))
      throw new NoRoomError(`the node has no room for its pods: ${status.reason}: ${status.message}`);
    const error = new HostError(
      `the pod ${metadata?.name} on ${manifest.spec?.nodeName} is ${status.phase}${why && `: ${why}`}`,
    );
    throw Object.assign(error, { isPending: !terminated && !isFinal(pod) });
  };
  const isPending = (error: Error): boolean => Reflect.get(error, "isPending") === true || isTransient(error);
  return poll(attempt, { patience: START_SECONDS, signal: api.signal, isPending });
}
