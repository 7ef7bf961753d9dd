import { KEY_LABEL } from "../../invariants/history.js";
import type { Container, Pod, PodSpec } from "../../kube/objects.js";
import { containersOf, type ContainerPlan, type PodPlan } from "../../model/scenario.js";
import { pods } from "../workloads/pods.js";

/** Long enough to tell a slow preStop hook that counts against it from one that does not. */
const GRACE_SECONDS = 16;
const DEADLINE_SECONDS = 10;
const FIRST_PORT = 8000;
const MEMORY_SHARES = { most: 0.6, "too much": 2 };

/** What a pod's plan leaves to the node and to the scenario. */
export interface Setting {
  name: string;
  namespace: string;
  key: string;
  /** The folder on the node that holds the script, the journal and the holds. */
  stage: string;
  /** The name of its ConfigMap, Secret or claim. */
  source: string;
  allocatableMemory: number;
  /** The seccomp profile of a container whose creation is to be held. */
  profileOf: (container: string) => string | undefined;
}

const play = (...call: string[]): string[] => ["sh", "/stage/container.sh", ...call];

function resourcesOf(pod: PodPlan, container: ContainerPlan, { allocatableMemory }: Setting): Container["resources"] {
  const share = container === pod.apps[0] && pod.memory && MEMORY_SHARES[pod.memory];
  const memory = share ? `${Math.floor((share * allocatableMemory) / 2 ** 20)}Mi` : "32Mi";
  if (pod.qos === "Guaranteed") return { limits: { cpu: "100m", memory }, requests: { cpu: "100m", memory } };
  if (pod.qos === "Burstable") return { limits: { cpu: "500m" }, requests: { cpu: "20m", memory } };
  return share ? { requests: { memory } } : {};
}

function containerOf(pod: PodPlan, plan: ContainerPlan, setting: Setting): Container {
  const { name, sidecar, postStart, preStop, startupProbe, readinessProbe, livenessProbe } = plan;
  const port = FIRST_PORT + containersOf(pod).indexOf(plan);
  const variables = {
    POD_KEY: setting.key,
    NAME: name,
    PROBE_PORT: (startupProbe ?? readinessProbe ?? livenessProbe) && port,
    FINISHES: plan.finishes ?? (pod.init?.includes(plan) && !sidecar),
    FAILURES: plan.failures,
    ON_TERM: plan.onTerm,
    POST_START: postStart,
    PRE_STOP: preStop,
    STARTUP_PROBE: startupProbe,
    READINESS_PROBE: readinessProbe,
  };
  const probe = (kind: string, failureThreshold: number): Container["livenessProbe"] => ({
    httpGet: { path: `/${kind}`, port },
    periodSeconds: 1,
    timeoutSeconds: 20,
    failureThreshold,
  });
  const profile = setting.profileOf(name);
  return pods.container(name, {
    command: play("main"),
    env: [
      ...Object.entries(variables).flatMap(([key, value]) => (value ? { name: key, value: String(value) } : [])),
      { name: "POD_UID", valueFrom: { fieldRef: { fieldPath: "metadata.uid" } } },
    ],
    restartPolicy: sidecar && "Always",
    resources: resourcesOf(pod, plan, setting),
    volumeMounts: ["stage", "data", ...(pod.volume ? ["source"] : [])].map((it) => ({ name: it, mountPath: `/${it}` })),
    lifecycle: (postStart ?? preStop) && {
      postStart: postStart && { exec: { command: play("inside", "postStart") } },
      preStop: preStop && { exec: { command: play("inside", "preStop") } },
    },
    startupProbe: startupProbe && probe("startup", 1000),
    readinessProbe: readinessProbe && probe("readiness", 2),
    livenessProbe: livenessProbe && probe("liveness", 3),
    securityContext: profile ? { seccompProfile: { type: "Localhost", localhostProfile: profile } } : undefined,
  });
}

function sourceVolume({ volume }: PodPlan, name: string): NonNullable<PodSpec["volumes"]> {
  const sources = {
    configMap: { configMap: { name } },
    missing: { configMap: { name } },
    secret: { secret: { secretName: name } },
    projected: { projected: { sources: [{ configMap: { name } }] } },
    claim: { persistentVolumeClaim: { claimName: name } },
  };
  return volume ? [{ name: "source", ...sources[volume] }] : [];
}

export function manifestOf(plan: PodPlan, setting: Setting): Pod {
  const { name, namespace, key, stage, source } = setting;
  const base = pods.idle({
    spec: {
      initContainers: plan.init?.map((container) => containerOf(plan, container, setting)),
      containers: plan.apps.map((container) => containerOf(plan, container, setting)),
      volumes: [
        { name: "stage", hostPath: { path: stage } },
        { name: "data", emptyDir: {} },
        ...sourceVolume(plan, source),
      ],
      restartPolicy: plan.restartPolicy ?? "Always",
      terminationGracePeriodSeconds: plan.shortGrace ? 2 : GRACE_SECONDS,
      activeDeadlineSeconds: plan.deadline && DEADLINE_SECONDS,
    },
  });
  return { ...base, metadata: { name, namespace, labels: { [KEY_LABEL]: key } } };
}
