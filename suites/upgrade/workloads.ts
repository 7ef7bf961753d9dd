// The pods of an ordinary node, in each state of their lives.
import {
  containerCgroup,
  eventually,
  expect,
  pods,
  restartContainer,
  restartingPod,
  sidecar,
  witness,
  writeStaticPod,
  type Pod,
  type TestNode,
  type TestPod,
} from "nodeproof";
import type { Arrival, Facts, Resident } from "./history.js";

export function onBothSides({ sides }: TestNode, range: string): boolean {
  return sides.baseline.version.is(range) && sides.candidate.version.is(range);
}

/** A fixed name, so that the verdict says the same in every run. */
export function named(name: string, manifest: Pod): Pod {
  return { ...manifest, metadata: { ...manifest.metadata, name, generateName: undefined } };
}

export function resident(pod: TestPod, more: Omit<Resident, "role" | "path"> = {}): Resident {
  return { role: `the pod ${pod.name}`, path: pod.path, ...more };
}

export async function remove(pod: TestPod): Promise<void> {
  await pod.delete();
  await pod.untilGone();
}

export async function limitsOf(pod: TestPod): Promise<Facts> {
  const { cpuWeight, cpuLimit, memoryLimit } = await containerCgroup(pod);
  return { "CPU weight": cpuWeight, "CPU limit": String(cpuLimit), "memory limit": String(memoryLimit) };
}

/** As a Job's pod: a restart of its container is the end of it. */
async function bestEffort(node: TestNode): Promise<Resident> {
  const initContainers = [pods.container("init", { script: "true" })];
  return resident(await node.run(named("best-effort", pods.idle({ spec: { initContainers } }))));
}

/** Each field of a container may be part of the hash by which a kubelet knows it again, so this one has many. */
async function burstable(node: TestNode): Promise<Resident> {
  const passes = { exec: { command: ["true"] }, periodSeconds: 10, timeoutSeconds: 30 };
  const manifest = restartingPod({
    requests: { cpu: "30m", memory: "8Mi" },
    limits: { cpu: "300m", memory: "48Mi" },
    container: {
      env: [
        { name: "PLAIN", value: "text" },
        { name: "ADDRESS", valueFrom: { fieldRef: { fieldPath: "status.podIP" } } },
      ],
      ports: [{ name: "http", containerPort: 8080 }],
      workingDir: "/tmp",
      securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ["NET_RAW"] } },
      lifecycle: { preStop: { exec: { command: ["true"] } } },
      livenessProbe: passes,
      readinessProbe: {
        ...passes,
        exec: { command: ["sh", "-c", "[ ! -e /tmp/unready ]"] },
        periodSeconds: 3,
        failureThreshold: 1,
      },
    },
  });
  const pod = await node.run(named("burstable", manifest));
  await pod.untilReady();
  const isProbed = async (): Promise<void> => {
    await pod.untilReady();
    await pod.sh("touch /tmp/unready");
    await pod.untilReady(false);
    await pod.sh("rm /tmp/unready");
    await pod.untilReady();
  };
  return resident(pod, { facts: () => limitsOf(pod), duties: { "is probed": isProbed } });
}

/** It has restarted once, which the next kubelet must not forget. */
async function guaranteed(node: TestNode): Promise<Resident> {
  const pod = await node.run(named("guaranteed", restartingPod({ limits: { cpu: "200m", memory: "32Mi" } })));
  await restartContainer(pod);
  return resident(pod, { facts: () => limitsOf(pod) });
}

async function withSidecar(node: TestNode): Promise<Resident[]> {
  if (!onBothSides(node, ">=1.29")) return [];
  const manifest = restartingPod({ spec: { initContainers: [sidecar("sidecar")] } });
  return [resident(await node.run(named("with-sidecar", manifest)))];
}

async function initialising(node: TestNode): Promise<Resident> {
  const pod = await node.submit(
    named("initialising", restartingPod({ spec: { initContainers: [pods.container("init")] } })),
  );
  await pod.untilContainerRunning("init");
  return resident(pod);
}

async function hostNetwork(node: TestNode): Promise<Resident> {
  const manifest = restartingPod({ spec: { hostNetwork: true, priorityClassName: "system-node-critical" } });
  return resident(await node.run(named("host-network", manifest)));
}

async function staticPod(node: TestNode): Promise<Resident> {
  const { path, untilMirrored, remove: removeFile } = await writeStaticPod(node, restartingPod());
  await untilMirrored();
  const leave = async (): Promise<void> => {
    await removeFile();
    await eventually("its mirror pod is gone", async () =>
      expect((await node.api.find<Pod>(path))?.status?.phase, "its phase").to.equal(undefined),
    );
  };
  return { role: "the static pod", path, leave };
}

async function finished(node: TestNode, phase: "Succeeded" | "Failed"): Promise<Resident> {
  const path = await node.scratchFolder();
  const script = `echo run >>/log/runs; exit ${phase === "Failed" ? 1 : 0}`;
  const pod = await node.submit(
    named(phase.toLowerCase(), pods.script(script, { volumes: { log: { hostPath: { path } } } })),
  );
  await pod.untilPhase(phase);
  return resident(pod, { facts: async () => ({ runs: await node.readFile(`${path}/runs`) }) });
}

async function inGracePeriod(node: TestNode): Promise<Resident> {
  const watched = await witness(node, 3600);
  node.defer(watched.stop);
  const pod = await node.run(named("terminating", watched.manifest));
  await watched.untilListening();
  await pod.delete();
  await watched.untilSignalled();
  const facts = async (): Promise<Facts> => ({
    "process alive": await watched.lives(),
    "number of starts": (await watched.journal()).count("main starts"),
  });
  const leave = async (): Promise<void> => {
    await watched.stop();
    await pod.untilGone();
  };
  return resident(pod, { facts, leave });
}

export const ORDINARY_PODS: Arrival[] = [
  ...[guaranteed, inGracePeriod, staticPod, bestEffort, burstable, withSidecar, initialising, hostNetwork],
  (node) => finished(node, "Succeeded"),
  (node) => finished(node, "Failed"),
];

/** A pod that the kubelet in place starts, and so one that the other has never seen. */
export async function newcomer(node: TestNode, name: string): Promise<Resident> {
  const manifest = restartingPod({ requests: { cpu: "10m" }, volumes: { memory: { emptyDir: { medium: "Memory" } } } });
  return resident(await node.run(named(name, manifest)));
}
