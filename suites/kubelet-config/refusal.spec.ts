import { expect, requiring, useNode } from "nodeproof";
import { withoutFlag } from "../support/kubeadm-flags.js";
import { CONFIG_FILE } from "./config-file.js";

const CUT_SHORT = '{ "apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration", "maxPods": 4';

const INVALID: { what: string; kubelet: Record<string, unknown>; words: RegExp; versions?: string }[] = [
  {
    what: "a value out of range",
    kubelet: { imageGCHighThresholdPercent: 101 },
    words: /imageGCHighThresholdPercent/i,
  },
  {
    what: "a low threshold of image collection above the high one",
    kubelet: { imageGCHighThresholdPercent: 90, imageGCLowThresholdPercent: 95 },
    words: /LowThresholdPercent/i,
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
    what: "a number of ids for each pod that is no multiple of 65536",
    kubelet: { userNamespaces: { idsPerPod: 70_000 } },
    words: /idsPerPod/i,
    versions: ">=1.33",
  },
  {
    what: "an image service that does not exist",
    kubelet: { imageServiceEndpoint: "unix:///run/no-such-service.sock" },
    words: /no-such-service/,
    versions: ">=1.27",
  },
  {
    what: "an allocatable to enforce without cgroupsPerQOS",
    kubelet: { cgroupsPerQOS: false, enforceNodeAllocatable: ["pods"] },
    words: /cgroupsPerQOS/i,
  },
  {
    what: "hidden metrics of a release that is not the one before it",
    kubelet: { showHiddenMetricsForVersion: "1.0" },
    words: /show-hidden-metrics-for-version/,
    versions: ">=1.19",
  },
  {
    what: "a taint to register with that has a time",
    kubelet: { registerWithTaints: [{ key: "early", effect: "NoExecute", timeAdded: "2020-01-01T00:00:00Z" }] },
    words: /TimeAdded/i,
    versions: ">=1.23",
  },
];

describe("KubeletConfig", () => {
  const node = useNode({ labels: ["Disruptive"] });

  for (const { what, kubelet, words, versions } of INVALID) {
    requiring({ versions }).it(`refuses a file with ${what}, and names it`, async () => {
      expect(await node.kubelet.refusal({ kubelet })).to.match(words);
    });
  }

  requiring({ versions: ">=1.27" }).it("refuses a file with a runtime that does not exist, and names it", async () => {
    const files = await withoutFlag(node, "container-runtime-endpoint");
    const kubelet = { containerRuntimeEndpoint: "unix:///run/no-such-runtime.sock" };

    expect(await node.kubelet.refusal({ files, kubelet })).to.include("no-such-runtime");
  });

  for (const [what, text] of Object.entries({ "is empty": "", "is cut short": CUT_SHORT })) {
    it(`refuses a file that ${what}, and names it`, async () => {
      expect(await node.kubelet.refusal({ files: { [CONFIG_FILE]: text } })).to.include(CONFIG_FILE);
    });
  }
});
