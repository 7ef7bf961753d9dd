import { expect, pods, uniqueName, useNode, type Pod } from "nodeproof";
import { filesIn, mapValues, textsOf } from "./support/files.js";
import { apiWith, newSigner, pemBlocks } from "./support/signer.js";
import { submitBlocked, untilMountFails, untilRefreshed } from "./support/waits.js";

interface Bundle {
  name: string;
  path: string;
  certificate: string;
}

function podWith(sources: Record<string, object>): Pod {
  const listed = Object.entries(sources).map(([path, source]) => ({ clusterTrustBundle: { path, ...source } }));
  return pods.idle({ volumes: { trust: { projected: { sources: listed } } } });
}

describe("Volumes", () => {
  describe("of ClusterTrustBundles", () => {
    const node = useNode({ versions: ">=1.29", gates: ["ClusterTrustBundle", "ClusterTrustBundleProjection"] });

    async function publish(signerName?: string, labels?: Record<string, string>): Promise<Bundle> {
      const collection = `${await apiWith(node, "clustertrustbundles")}/clustertrustbundles`;
      const name = [...(signerName?.split("/") ?? []), uniqueName("bundle")].join(":");
      const { certificate } = await newSigner();
      await node.create(collection, { metadata: { name, labels }, spec: { signerName, trustBundle: certificate } });
      return { name, path: `${collection}/${name}`, certificate };
    }

    it("hold the bundles that a name, or a signer and its labels, select", async () => {
      const [signerName, otherSigner] = [(await newSigner()).name, (await newSigner()).name];
      const [alone, live, staged] = await Promise.all([
        publish(),
        publish(signerName, { stage: "live" }),
        publish(signerName, { stage: "staged" }),
        publish(otherSigner, { stage: "live" }),
      ]);
      const notLive = { key: "stage", operator: "NotIn", values: ["live"] };
      const pod = await node.run(
        podWith({
          named: { name: alone.name },
          all: { signerName, labelSelector: {} },
          live: { signerName, labelSelector: { matchLabels: { stage: "live" } } },
          rest: { signerName, labelSelector: { matchExpressions: [notLive] } },
        }),
      );

      // The kubelet shuffles them, so that no program relies on their order.
      const seen = mapValues(textsOf(await filesIn(pod, ["/trust"])), (text) => pemBlocks(text).toSorted());
      expect(seen).to.deep.equal({
        "/trust/named": [alone.certificate],
        "/trust/all": [live.certificate, staged.certificate].toSorted(),
        "/trust/live": [live.certificate],
        "/trust/rest": [staged.certificate],
      });
    });

    it("follow a bundle's change", async () => {
      const { name, path } = await publish();
      const pod = await node.run(podWith({ named: { name } }));
      const { certificate } = await newSigner();
      await node.api.patch(path, { spec: { trustBundle: certificate } });

      await untilRefreshed(pod, ["/trust"], { "/trust/named": certificate });
    });

    it("keep a pod from starting without its bundle, unless that is optional", async () => {
      const name = uniqueName("absent");
      const blocked = await submitBlocked(node, podWith({ named: { name } }));
      const tolerant = await node.run(podWith({ named: { name, optional: true } }));
      await untilMountFails(blocked, "trust", name);

      expect((await blocked.status()).phase, "the phase without the bundle").to.equal("Pending");
      expect(textsOf(await filesIn(tolerant, ["/trust"])), "the optional file").to.deep.equal({ "/trust/named": "" });
    });
  });
});
