import { expect, useNode } from "nodeproof";
import { DYNAMIC_CONFIG } from "./requirements.js";

const VALID = { namespace: "kube-system", name: "config", kubeletConfigKey: "kubelet" };
const FIELD = "spec.configSource.configMap";

const REJECTED: { what: string; source: object; error: string }[] = [
  { what: "no subfield", source: {}, error: "exactly one reference subfield must be non-nil" },
  ...Object.entries(VALID).flatMap(([field, value]) => [
    {
      what: `no ${field}`,
      source: { configMap: { ...VALID, [field]: "" } },
      error: `${FIELD}.${field}: Required value`,
    },
    {
      what: `a path in its ${field}`,
      source: { configMap: { ...VALID, [field]: `../${value}` } },
      error: `${FIELD}.${field}: Invalid value`,
    },
  ]),
  ...["uid", "resourceVersion"].map((field) => ({
    what: `a ${field}`,
    source: { configMap: { ...VALID, [field]: "1" } },
    error: `${FIELD}.${field}: Forbidden`,
  })),
];

describe("DynamicKubeletConfig", () => {
  const node = useNode(DYNAMIC_CONFIG);

  for (const { what, source, error } of REJECTED) {
    it(`is never given a source with ${what}, which the API server rejects`, async () => {
      node.defer(() => node.patch({ spec: { configSource: null } }));
      const answer = await node.patch({ spec: { configSource: source } }).then(() => "it was accepted", String);

      expect(answer).to.include(error);
    });
  }
});
