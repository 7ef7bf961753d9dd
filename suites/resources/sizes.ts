import {
  check,
  checkEach,
  OUTLIVE_START,
  parseQuantity,
  pods,
  present,
  PRINT_CGROUP,
  type Cgroup,
  type Container,
  type Pod,
  type PodSpec,
  type QosClass,
  type Resources,
  type TestNode,
} from "nodeproof";
import { cpuWeightsFor } from "./cpu-weights.js";

export interface Size {
  requests?: Resources;
  limits?: Resources;
}

/**
 * A container of each class. CPU comes in steps of 10m, to which systemd rounds a quota, and requests differ by
 * at least 30m, which is the least that changes a weight on cgroup v2.
 */
export const SIZES: Record<QosClass, Size> = {
  Guaranteed: { limits: { cpu: "100m", memory: "32Mi" } },
  Burstable: { requests: { cpu: "30m", memory: "8Mi" }, limits: { cpu: "300m", memory: "48Mi" } },
  BestEffort: {},
};

export function sized(cpu: [string, string], memory: [string, string]): Size {
  return { requests: { cpu: cpu[0], memory: memory[0] }, limits: { cpu: cpu[1], memory: memory[1] } };
}

/** An idle container that first runs a script, by default one that logs its cgroup. */
export function idleContainer(name: string, size: Size, first: string = PRINT_CGROUP): Container {
  return { ...present(pods.idle({ ...size, first }).spec?.containers[0], "the container"), name };
}

export function sidecarContainer(name: string, size: Size, first?: string): Container {
  return { ...idleContainer(name, size, first), restartPolicy: "Always" };
}

export function initContainer(name: string, size: Size, script: string = PRINT_CGROUP): Container {
  return pods.container(name, { script: `${OUTLIVE_START}\n${script}`, resources: size });
}

export function podOf(containers: Container[], spec: Partial<PodSpec> = {}): Pod {
  return pods.idle({ name: "sized", spec: { containers, ...spec } });
}

/** Checks a cgroup's weight and limits against requests and limits. `whose` names the checks. */
export async function expectCgroup(node: TestNode, whose: string, cgroup: Cgroup, size: Size): Promise<void> {
  const { requests = {}, limits = {} } = size;
  const limit = (text?: string): number => (text === undefined ? Infinity : parseQuantity(text));
  const weights = cpuWeightsFor(parseQuantity(requests.cpu ?? limits.cpu ?? 0), cgroup.version);
  const cpuLimit = (await node.configz()).cpuCFSQuota === false ? Infinity : limit(limits.cpu);
  const checks = [
    () => check(`the CPU weight of ${whose}`, cgroup.cpuWeight, (it) => it.to.be.oneOf(weights)),
    () => check(`the CPU limit of ${whose}`, cgroup.cpuLimit, (it) => it.to.equal(cpuLimit)),
    () => check(`the memory limit of ${whose}`, cgroup.memoryLimit, (it) => it.to.equal(limit(limits.memory))),
  ];
  checkEach(checks, (checkOne) => checkOne());
}
