import { expect, requiring, useNode } from "nodeproof";
import { CONFIG_FILE } from "./config-file.js";

const CUT_SHORT = '{ "apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration", "maxPods": 4';

const INVALID: { what: string; kubelet: Record<string, unknown>; words: RegExp; versions?: string }[] = [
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
  {
    what: "an unknown option of the Topology Manager",
    kubelet: { topologyManagerPolicy: "best-effort", topologyManagerPolicyOptions: { "no-such-option": "true" } },
    words: /no-such-option/,
    versions: ">=1.28",
  },
  {
    what: "an image service that does not exist",
    kubelet: { imageServiceEndpoint: "unix:///run/no-such-service.sock" },
    words: /no-such-service/,
    versions: ">=1.27",
  },
];

describe("KubeletConfig", () => {
  const node = useNode({ labels: ["Disruptive"] });

  for (const { what, kubelet, words, versions } of INVALID) {
    requiring({ versions }).it(`refuses a file with ${what}, and names it`, async () => {
      expect(await node.kubelet.refusal({ kubelet })).to.match(words);
    });
  }

  for (const [what, text] of Object.entries({ "is empty": "", "is cut short": CUT_SHORT })) {
    it(`refuses a file that ${what}, and names it`, async () => {
      expect(await node.kubelet.refusal({ files: { [CONFIG_FILE]: text } })).to.include(CONFIG_FILE);
    });
  }
});
