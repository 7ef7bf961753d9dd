import { expect } from "chai";
import fc from "fast-check";
import type { PlainObject } from "../../../lib/base/objects.js";
import { compareConfig } from "../../../lib/parse/config-compare.js";

type Pairs = Record<string, [asked: PlainObject, effective: PlainObject]>;

const equal: Pairs = {
  durations: [{ syncFrequency: "150s" }, { syncFrequency: "2m30s" }],
  "a duration in nanoseconds": [{ logging: { flushFrequency: "2s" } }, { logging: { flushFrequency: 2e9 } }],
  quantities: [{ kubeReserved: { memory: "0.25Gi" } }, { kubeReserved: { memory: "256Mi" } }],
  percentages: [{ evictionHard: { "nodefs.available": "5.0%" } }, { evictionHard: { "nodefs.available": "5%" } }],
  "CPU sets": [{ reservedSystemCPUs: "2,0,1" }, { reservedSystemCPUs: "0-2" }],
  "an omitted false": [{ protectKernelDefaults: false }, {}],
  "an omitted empty list": [{ enforceNodeAllocatable: [] }, {}],
  "0s and the default": [{ syncFrequency: "0s" }, { syncFrequency: "1m0s" }],
  "0 and the default": [{ maxPods: 0 }, { maxPods: 110 }],
  "null and the default": [{ failSwapOn: null }, { failSwapOn: true }],
  "an empty section": [{ logging: {} }, { logging: { format: "text" } }],
  "a masked value": [{ staticPodURLHeader: { a: ["b", "c"] } }, { staticPodURLHeader: { a: ["<masked>"] } }],
  "a relative file": [{ staticPodPath: "./pods" }, { staticPodPath: "/var/lib/kubelet/pods" }],
  "values within a list": [
    { reservedMemory: [{ limits: { memory: "1024Mi" } }] },
    { reservedMemory: [{ numaNode: 0, limits: { memory: "1Gi" } }] },
  ],
};

const different: Pairs = {
  "decimal and binary units": [{ kubeReserved: { memory: "1G" } }, { kubeReserved: { memory: "1Gi" } }],
  "a share and an amount": [{ evictionHard: { "pid.available": "5%" } }, { evictionHard: { "pid.available": "5" } }],
  "minutes and thousandths": [{ syncFrequency: "1000m" }, { syncFrequency: "1" }],
  "false and true": [{ failSwapOn: false }, { failSwapOn: true }],
  "a zero that is a real value": [{ healthzPort: 0 }, { healthzPort: 10248 }],
  "a 0s that is a real value": [{ shutdownGracePeriod: "0s" }, { shutdownGracePeriod: "30s" }],
  "a gate turned off and one left alone": [{ featureGates: { NodeSwap: false } }, {}],
  "an empty map and a full one": [{ evictionHard: {} }, { evictionHard: { "memory.available": "100Mi" } }],
  "a value and none": [{ cpuManagerPolcy: "static" }, {}],
  "lists of unequal length": [{ clusterDNS: ["10.0.0.1"] }, { clusterDNS: ["10.0.0.1", "10.0.0.2"] }],
  "a malformed value": [{ syncFrequency: "soon" }, { syncFrequency: "1m0s" }],
};

describe("compareConfig", () => {
  for (const [pairs, matches] of [[equal, true] as const, [different, false] as const]) {
    for (const [name, [asked, effective]] of Object.entries(pairs)) {
      it(`${matches ? "accepts" : "tells apart"} ${name}`, () => {
        expect(compareConfig(asked, effective).map((setting) => setting.matches)).to.deep.equal([matches]);
      });
    }
  }

  it("gives one entry for each leaf, without kind and apiVersion", () => {
    const asked = { kind: "KubeletConfiguration", apiVersion: "v", evictionHard: { "memory.available": "1Mi" } };
    expect(compareConfig(asked, { maxPods: 3 })).to.deep.equal([
      { path: ["evictionHard", "memory.available"], asked: "1Mi", effective: undefined, matches: false },
    ]);
  });

  it("finds any config equal to itself", () => {
    fc.assert(
      fc.property(fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 3 })), (config) =>
        compareConfig(config, structuredClone(config)).every(({ matches }) => matches),
      ),
      { seed: 4, numRuns: 300 },
    );
  });
});
