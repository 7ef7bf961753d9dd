import { layerSettings, type KubeletSettings } from "../../kubelet/settings.js";
import type { NodePlan } from "../../model/scenario.js";

/** It reserves one CPU, since it rounds a reservation up. */
const STATIC_CPUS = { cpuManagerPolicy: "static", kubeReserved: { cpu: "100m" } };
/** What is reserved on NUMA node 0 must equal what the kubelet withholds. */
const STATIC_MEMORY = {
  memoryManagerPolicy: "Static",
  kubeReserved: { memory: "200Mi" },
  systemReserved: null,
  evictionHard: { "memory.available": "100Mi" },
  reservedMemory: [{ numaNode: 0, limits: { memory: "300Mi" } }],
};

export function settingsOf({
  staticCpus,
  staticMemory,
  topologyPolicy,
  getsSources,
  gates,
}: NodePlan): KubeletSettings {
  const layers = [
    staticCpus && STATIC_CPUS,
    staticMemory && STATIC_MEMORY,
    topologyPolicy && { topologyManagerPolicy: topologyPolicy },
    getsSources && { configMapAndSecretChangeDetectionStrategy: "Get" },
    gates && { featureGates: gates },
  ];
  return layerSettings(...layers.map((kubelet) => ({ kubelet })));
}
