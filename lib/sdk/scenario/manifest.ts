import { KEY_LABEL } from "../../invariants/history.js";
import type { Container, Pod, PodSpec } from "../../kube/objects.js";
import { containersOf, type ContainerPlan, type PodPlan } from "../../model/scenario.js";
import { DevicePlugin } from "../drivers/device-plugin.js";
import { pods } from "../workloads/pods.js";

/** Long enough to tell a slow preStop hook that counts against it from one that does not. */
const GRACE_SECONDS = 16;
const DEADLINE_SECONDS = 10;
const FIRST_PORT = 8000;
const CLAIM = "widget";
const MEMORY_SHARES = { most: 0.6, "too much": 2 };

/** What a pod's plan leaves to the node and to the scenario. */
export interface Setting {
  name: string;
  namespace: string;
  key: string;
  /** The folder on the node that holds the script, the journal and the holds. */
  stage: string;
  /** The name of its ConfigMap, Secret or claim, or of the CSI driver of its inline volume. */
  source: string;
  resourceClaimName?: string;
  allocatableMemory: number;
  /** The seccomp profile of a container whose creation is to be held. */
  profileOf: (container: string) => string | undefined;
}

const play = (...call: string[]): string[] => ["sh", "/stage/container.sh", ...call];

const SPELLINGS = {
  usual: { cpu: (millis: number) => `${millis}m`, memory: (mebibytes: number) => `${mebibytes}Mi` },
  decimals: { cpu: (millis: number) => `${millis / 1000}`, memory: (mebibytes: number) => `${mebibytes / 1024}Gi` },
  exponents: { cpu: (millis: number) => `${millis}e-3`, memory: (mebibytes: number) => `${mebibytes * 2 ** 20}e0` },
  "small units": { cpu: (millis: number) => `${millis}000u`, memory: (mebibytes: number) => `${mebibytes * 1024}Ki` },
};

function computeOf(pod: PodPlan, isFirst: boolean, { allocatableMemory }: Setting): Required<Container>["resources"] {
  const spelt = SPELLINGS[pod.spelling ?? "usual"];
  const share = isFirst && pod.memory && MEMORY_SHARES[pod.memory];
  const memory = spelt.memory(share ? Math.floor((share * allocatableMemory) / 2 ** 20) : 32);
  const cpu = spelt.cpu(isFirst && pod.wholeCpu ? 1000 : 100);
  if (pod.qos === "Guaranteed") return { limits: { cpu, memory }, requests: { cpu, memory } };
  if (pod.qos === "Burstable") return { limits: { cpu: spelt.cpu(500) }, requests: { cpu: spelt.cpu(20), memory } };
  return share ? { requests: { memory } } : {};
}

function resourcesOf(pod: PodPlan, container: ContainerPlan, setting: Setting): Container["resources"] {
  const isFirst = container === pod.apps[0];
  const compute = computeOf(pod, isFirst, setting);
  return {
    ...compute,
    ...(isFirst && pod.device && { limits: { ...compute.limits, [DevicePlugin.resource]: "1" } }),
    ...(isFirst && pod.resourceClaim && { claims: [{ name: CLAIM }] }),
  };
}

/** No less than its containers ask for together. */
function podResourcesOf(pod: PodPlan): PodSpec["resources"] {
  const { cpu, memory } = SPELLINGS[pod.spelling ?? "usual"];
  const count = containersOf(pod).length;
  return {
    requests: { cpu: cpu(100 * count), memory: memory(32 * count) },
    limits: { cpu: cpu(1000), memory: memory(256) },
  };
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
    "CSI claim": { persistentVolumeClaim: { claimName: name } },
    "CSI inline": { csi: { driver: name } },
  };
  return volume ? [{ name: "source", ...sources[volume] }] : [];
}

export function manifestOf(plan: PodPlan, setting: Setting): Pod {
  const { name, namespace, key, stage, source, resourceClaimName } = setting;
  const base = pods.idle({
    spec: {
      initContainers: plan.init?.map((container) => containerOf(plan, container, setting)),
      containers: plan.apps.map((container) => containerOf(plan, container, setting)),
      volumes: [
        { name: "stage", hostPath: { path: stage } },
        { name: "data", emptyDir: {} },
        ...sourceVolume(plan, source),
      ],
      resources: plan.podResources && podResourcesOf(plan),
      resourceClaims: plan.resourceClaim && [{ name: CLAIM, resourceClaimName }],
      restartPolicy: plan.restartPolicy ?? "Always",
      terminationGracePeriodSeconds: plan.shortGrace ? 2 : GRACE_SECONDS,
      activeDeadlineSeconds: plan.deadline && DEADLINE_SECONDS,
    },
  });
  return { ...base, metadata: { name, namespace, labels: { [KEY_LABEL]: key } } };
}
