import { isFinal } from "../../../kube/statuses.js";
import { FORBIDDEN, ignoring } from "../../../kube/api-error.js";
import type { KubeApi } from "../../../kube/api.js";
import type { KubeEvent, NodeObject, Pod } from "../../../kube/objects.js";
import { markedPodSchema, type MarkedFate, type MarkedPod } from "../../../model/marked-pods.js";
import { ownStatus } from "../helper-pods.js";
import { markedNamespaces } from "../namespaces.js";
import { CONTAINER, recordPath, stateOf } from "./record.js";

export interface Sighting {
  pod: Pod | undefined;
  node: NodeObject | undefined;
  /** Of the pod. The API server keeps them for an hour. */
  events: KubeEvent[];
}

function isReady({ status }: NodeObject): boolean {
  return status?.conditions?.some(({ type, status }) => type === "Ready" && status === "True") ?? false;
}

function whyStopped(pod: Pod, events: KubeEvent[]): string | undefined {
  const { state, lastState } = ownStatus(pod, CONTAINER) ?? {};
  const exit = state?.terminated ?? lastState?.terminated;
  const event =
    events.find(({ reason }) => reason === "SandboxChanged") ?? events.find(({ reason }) => reason === "Killing");
  return (
    pod.status?.message ?? event?.message ?? (exit && `${exit.reason ?? "Ended"} with the exit code ${exit.exitCode}`)
  );
}

export function fateOf(marked: MarkedPod, { pod, node, events }: Sighting): MarkedFate {
  const told = (fate: MarkedFate["fate"], cause?: string): MarkedFate => ({
    ...marked,
    fate,
    cause,
    after: node && stateOf(node),
  });
  if (!node || pod?.metadata?.uid !== marked.uid || pod.metadata.deletionTimestamp) return told("removed");
  const { reason, message, conditions = [] } = pod.status ?? {};
  if (reason === "DeadlineExceeded") return told("expired");
  const disruption = conditions.find(({ type, status }) => type === "DisruptionTarget" && status === "True");
  if (isFinal(pod) && (disruption || reason === "Evicted" || reason === "Preempting"))
    return told("evicted", message ?? disruption?.message);
  if (isFinal(pod)) return told("ended", whyStopped(pod, events));
  const { containerID, state } = ownStatus(pod, CONTAINER) ?? {};
  if (containerID !== marked.containerId || !state?.running) return told("restarted", whyStopped(pod, events));
  return told(isReady(node) ? "kept" : "unknown");
}

function parsed(text: string): MarkedPod[] {
  try {
    return [markedPodSchema.parse(JSON.parse(text))];
  } catch {
    return [];
  }
}

async function fatesIn(api: KubeApi, namespace: string): Promise<MarkedFate[]> {
  const record = await api.find<{ data?: Record<string, string> }>(recordPath(namespace));
  const [pods, events = []] = await Promise.all([
    api.list<Pod>(`/api/v1/namespaces/${namespace}/pods`),
    api.list<KubeEvent>(`/api/v1/namespaces/${namespace}/events`).catch(ignoring(FORBIDDEN)),
  ]);
  const nodes = new Map<string, NodeObject | undefined>();
  const fates: MarkedFate[] = [];
  for (const marked of Object.values(record?.data ?? {}).flatMap(parsed)) {
    if (!nodes.has(marked.node))
      nodes.set(marked.node, await api.find<NodeObject>(`/api/v1/nodes/${encodeURIComponent(marked.node)}`));
    fates.push(
      fateOf(marked, {
        pod: pods.find(({ metadata }) => metadata?.uid === marked.uid),
        node: nodes.get(marked.node),
        events: events.filter(({ involvedObject }) => involvedObject.uid === marked.uid),
      }),
    );
  }
  return fates;
}

/** What has become of the pods that earlier runs have left. It only reads. */
export async function findMarkedPods(api: KubeApi, except?: string): Promise<MarkedFate[]> {
  const fates: MarkedFate[] = [];
  for (const namespace of await markedNamespaces(api))
    if (namespace !== except) fates.push(...(await fatesIn(api, namespace)));
  return fates;
}
