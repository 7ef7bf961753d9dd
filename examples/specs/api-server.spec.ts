import { eventually, expect, expectIncrease, readContract, useNode, type Component } from "nodeproof";

const RBAC = "rbac.authorization.k8s.io";

describe("APIServer", () => {
  const node = useNode({ versions: ">=1.20" });

  /** The proxy passes on no credentials, so the spec's own cluster must let anyone read the metrics. */
  async function untilReadable(component: Component): Promise<void> {
    await node.create(`/apis/${RBAC}/v1/clusterrolebindings`, {
      metadata: { generateName: "open-metrics-" },
      roleRef: { apiGroup: RBAC, kind: "ClusterRole", name: "system:monitoring" },
      subjects: [{ apiGroup: RBAC, kind: "User", name: "system:anonymous" }],
    });
    await eventually("the metrics can be read", async () => {
      expect(await node.scrape(component).then(() => "read", String)).to.equal("read");
    });
  }

  it("counts each rejected request once, whichever check rejected it", async () => {
    const pod = `kube-apiserver-${node.controlPlane.name}`;
    const component = { pod, namespace: "kube-system", scheme: "https", port: 6443 } as const;
    await untilReadable(component);
    const rejected = {
      scrape: () => node.scrape(component),
      metric: "apiserver_request_total",
      labels: { resource: "podtemplates", verb: "POST" },
      by: 1,
    };

    for (const [namespace, code] of Object.entries({ [node.namespace]: 422, "no-such-namespace": 404 })) {
      const create = () =>
        node.api.create(`/api/v1/namespaces/${namespace}/podtemplates`, { metadata: { name: "empty" } });
      expect(await expectIncrease(rejected, () => create().catch(String))).to.include(`answered ${code}`);
    }
  });

  it("keeps its contract, read through a Service", async () => {
    const { metadata } = await node.create("/api/v1/namespaces/kube-system/services", {
      metadata: { generateName: "api-metrics-" },
      spec: { selector: { component: "kube-apiserver" }, ports: [{ port: 6443 }] },
    });
    const component = { service: metadata.name, namespace: "kube-system", scheme: "https", port: 6443 } as const;
    await untilReadable(component);

    readContract(new URL("api-server.contract.yaml", import.meta.url)).check(await node.scrape(component), node);
  });
});
