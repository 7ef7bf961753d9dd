import { eventually, expect, present, uniqueName, useNode, type Pod, type Registry } from "nodeproof";
import { expectOutcome, outcomeOf, podOf, privateImage } from "./private-pulls.js";
import { installProvider, PROVIDERS } from "./provider.js";

const RBAC = "/apis/rbac.authorization.k8s.io/v1";
const VERB = "request-serviceaccounts-token-audience";
const [REQUIRED, OPTIONAL] = ["nodeproof.test/role", "nodeproof.test/region"];

interface ProviderRequest {
  serviceAccountToken?: string;
  serviceAccountAnnotations?: Record<string, string>;
}

describe("PullCredentials", () => {
  describe("from a provider that takes tokens", () => {
    const node = useNode({
      versions: ">=1.34",
      labels: [...PROVIDERS.labels, "KubeletServiceAccountTokenForCredentialProviders"],
      needs: { registry: true },
    });

    /** A node may ask for a token only with an audience that its pod's volumes name, or that a role allows. */
    async function allowedAudience(): Promise<string> {
      const metadata = { name: uniqueName("nodeproof-audience") };
      const user = `system:node:${node.name}`;
      await node.create(`${RBAC}/clusterroles`, {
        metadata,
        rules: [{ apiGroups: [""], resources: [metadata.name], verbs: [VERB] }],
      });
      await node.create(`${RBAC}/clusterrolebindings`, {
        metadata,
        roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", ...metadata },
        subjects: [{ kind: "User", name: user }],
      });
      const spec = { user, resourceAttributes: { verb: VERB, resource: metadata.name } };
      await eventually("the API server allows the audience", async () => {
        const review = await node.api.create("/apis/authorization.k8s.io/v1/subjectaccessreviews", { spec });
        expect(review).to.have.nested.property("status.allowed", true);
      });
      return metadata.name;
    }

    async function install(
      registry: Registry,
      attributes: object,
    ): Promise<{ audience: string; requests: () => Promise<ProviderRequest[]> }> {
      const audience = await allowedAudience();
      const tokenAttributes = { serviceAccountTokenAudience: audience, requireServiceAccount: true, ...attributes };
      const calls = await installProvider(node, registry, { tokenAttributes }, { cacheKeyType: "Registry" });
      const parse = (call: string): ProviderRequest => JSON.parse(call.slice(call.indexOf("{"))) as ProviderRequest;
      return { audience, requests: async () => (await calls()).map(parse) };
    }

    async function account(annotations: object = {}): Promise<string> {
      const name = uniqueName("puller");
      await node.create(`/api/v1/namespaces/${node.namespace}/serviceaccounts`, { metadata: { name, annotations } });
      return name;
    }

    /** The API server may deny the node a new pod's account for a moment. The kubelet waits for this volume of it. */
    function podAs(serviceAccountName: string, image: string): Pod {
      const pod = podOf(image);
      const volumes = [{ name: "token", projected: { sources: [{ serviceAccountToken: { path: "token" } }] } }];
      const containers = present(pod.spec, "its spec").containers.map((container) => ({
        ...container,
        volumeMounts: [{ name: "token", mountPath: "/token" }],
      }));
      return { ...pod, spec: { ...pod.spec, serviceAccountName, volumes, containers } };
    }

    it("gives it a token for the pod and its audience with the listed annotations, and no call if one is missing", async () => {
      const { registry, image } = await privateImage(node);
      const { audience, requests } = await install(registry, {
        cacheType: "Token",
        requiredServiceAccountAnnotationKeys: [REQUIRED],
        optionalServiceAccountAnnotationKeys: [OPTIONAL],
      });
      await expectOutcome(node, "refused", {
        "without the annotation": podAs(await account({ [OPTIONAL]: "b" }), image),
      });
      expect(await requests(), "the provider's calls").to.deep.equal([]);

      const name = await account({ [REQUIRED]: "a", [OPTIONAL]: "b", "nodeproof.test/private": "c" });
      const pod = await node.submit(podAs(name, image));
      expect(await outcomeOf(pod)).to.equal("ran");
      const { serviceAccountToken: token, serviceAccountAnnotations } = present((await requests())[0], "the call");
      const { status } = await node.api.create<{ status: { user?: { username?: string; extra?: object } } }>(
        "/apis/authentication.k8s.io/v1/tokenreviews",
        { spec: { token, audiences: [audience] } },
      );

      expect(serviceAccountAnnotations).to.deep.equal({ [REQUIRED]: "a", [OPTIONAL]: "b" });
      expect(status.user?.username, "the token's user").to.equal(`system:serviceaccount:${node.namespace}:${name}`);
      expect(status.user?.extra).to.deep.include({ "authentication.kubernetes.io/pod-uid": [pod.uid] });
    });

    for (const [what, cacheType, wanted] of [
      ["each service account", "ServiceAccount", 2],
      ["each pod", "Token", 3],
    ] as const) {
      it(`asks it once for ${what} with the cache type ${cacheType}`, async () => {
        const { registry, image } = await privateImage(node);
        const { requests } = await install(registry, { cacheType });
        const [first, second] = [await account(), await account()];
        for (const each of [first, first, second]) await expectOutcome(node, "ran", { [each]: podAs(each, image) });

        expect((await requests()).length, "the provider's calls").to.equal(wanted);
      });
    }
  });
});
