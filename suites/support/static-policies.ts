import type { Requirements } from "nodeproof";

/** The CPU Manager's policy. It reserves one CPU, since it rounds a reservation up. */
export const STATIC_POLICY: Requirements = {
  needs: { cpus: 2 },
  kubelet: {
    cpuManagerPolicy: "static",
    cpuManagerPolicyOptions: null,
    reservedSystemCPUs: null,
    kubeReserved: { cpu: "100m" },
    systemReserved: null,
  },
  labels: ["CPUManager"],
};

/** The Memory Manager's policy, with the reservation on NUMA node 0 that must equal what the kubelet withholds. */
export const STATIC_MEMORY: Record<string, unknown> = {
  memoryManagerPolicy: "Static",
  kubeReserved: { memory: "200Mi" },
  systemReserved: null,
  evictionHard: { "memory.available": "100Mi" },
  reservedMemory: [{ numaNode: 0, limits: { memory: "300Mi" } }],
};
