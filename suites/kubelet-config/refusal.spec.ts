import { expect, useNode } from "nodeproof";

const INVALID: { what: string; kubelet: Record<string, unknown>; words: RegExp }[] = [
  {
    what: "a value out of range",
    kubelet: { imageGCHighThresholdPercent: 101 },
    words: /imageGCHighThresholdPercent/i,
  },
  { what: "a value of the wrong type", kubelet: { maxPods: "many" }, words: /maxPods/i },
  { what: "an unknown feature gate", kubelet: { featureGates: { NoSuchGate: true } }, words: /NoSuchGate/ },
  { what: "an unknown eviction signal", kubelet: { evictionHard: { "no.signal": "1Mi" } }, words: /no\.signal/ },
  {
    what: "a soft threshold without a grace period",
    kubelet: { evictionSoft: { "pid.available": "1" }, evictionSoftGracePeriod: null },
    words: /grace period/,
  },
  { what: "an unknown kind", kubelet: { kind: "NoSuchKind" }, words: /NoSuchKind/ },
];

describe("KubeletConfig", () => {
  const node = useNode({ labels: ["Disruptive"] });

  for (const { what, kubelet, words } of INVALID) {
    it(`refuses a file with ${what}, and names it`, async () => {
      expect(await node.kubelet.refusal({ kubelet })).to.match(words);
    });
  }
});
