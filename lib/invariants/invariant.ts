import type { Facts } from "../model/symptom.js";
import type { History, WatchedPod } from "./history.js";
import type { Life } from "./life.js";

/** One way to break an invariant. Breaches are folded, and known bugs are matched, by the code and the facts. */
export interface Symptom {
  symptom: string;
  facts: Facts;
  /** The same in words, for titles. It has no name, time or count, since users' entries and replays may quote it. */
  observed: string;
}

export function symptom(code: string, observed: string, facts: Facts = {}): Symptom {
  return { symptom: code, facts, observed };
}

/** One occasion on which an invariant could have been broken, with what is wrong if it does not hold. */
export interface Judgement extends Symptom {
  holds: boolean;
  /** The names and figures. */
  detail?: string;
  at?: number;
  /** It is only owed: the kubelet has the history's patience for it, and this many seconds more. */
  extraSeconds?: number;
}

export interface Invariant {
  /** The name of its check in a list of known bugs. */
  id: string;
  title: string;
  /** Where Kubernetes promises it. */
  promise: string;
  /** The code of each way to break it, with the names of its facts. */
  symptoms: Record<string, string[]>;
  /** The releases that make the promise. */
  versions?: string;
  /** It compares times, which a stalled host can upset. So a breach counts only if a replay shows it again. */
  isTimed?: true;
}

export interface WatchInvariant extends Invariant {
  judge: (pod: WatchedPod) => Iterable<Judgement>;
}

export interface NodeInvariant extends Invariant {
  judge: (life: Life, history: History) => Iterable<Judgement>;
}

/** Something that must be true at a moment. */
export function must(holds: boolean, at: number, wrong: Symptom, detail?: string): Judgement {
  return { holds, at, ...wrong, detail };
}

/** Something that must come true once faults have stopped. */
export function owes(holds: boolean, wrong: Symptom, detail?: string, extraSeconds = 0): Judgement {
  return { holds, ...wrong, detail, extraSeconds };
}

const DOCS = "https://kubernetes.io/docs";
const LIFECYCLE = `${DOCS}/concepts/workloads/pods/pod-lifecycle/`;

export const PROMISES = {
  phase: `${LIFECYCLE}#pod-phase`,
  lifetime: `${LIFECYCLE}#pod-lifetime`,
  states: `${LIFECYCLE}#container-states`,
  restartPolicy: `${LIFECYCLE}#restart-policy`,
  readiness: `${LIFECYCLE}#pod-readiness-gate`,
  termination: `${LIFECYCLE}#pod-termination`,
  sidecarTermination: `${LIFECYCLE}#termination-with-sidecars`,
  probes: `${DOCS}/concepts/configuration/liveness-readiness-startup-probes/`,
  hooks: `${DOCS}/concepts/containers/container-lifecycle-hooks/#hook-handler-execution`,
  init: `${DOCS}/concepts/workloads/pods/init-containers/#detailed-behavior`,
  status: `${DOCS}/reference/kubernetes-api/workload-resources/pod-v1/#PodStatus`,
  qos: `${DOCS}/concepts/workloads/pods/pod-qos/`,
  kubeletRestart: `${DOCS}/reference/node/what-happens-on-restart/#impact-of-a-kubelet-restart`,
  runtimeRestart: "https://github.com/kubernetes/kubernetes/blob/v1.34.3/test/e2e_node/restart_test.go",
  lifecycleTests: "https://github.com/kubernetes/kubernetes/blob/v1.34.3/test/e2e_node/container_lifecycle_test.go",
  statusManager: "https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/kubelet/status/status_manager.go",
  podWorkers: "https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/kubelet/pod_workers.go",
  emptyDir: `${DOCS}/concepts/storage/volumes/#emptydir`,
  volumeInUse: `${DOCS}/concepts/storage/persistent-volumes/#storage-object-in-use-protection`,
  volumeUpdates: `${DOCS}/concepts/configuration/configmap/#mounted-configmaps-are-updated-automatically`,
  resize: `${DOCS}/tasks/configure-pod-container/resize-container-resources/#pod-resize-status`,
  staticPods: `${DOCS}/tasks/configure-pod-container/static-pod/`,
} as const;
