import { randomBytes, X509Certificate } from "node:crypto";
import { eventually, expect, nodeTime, pods, present, useNode, type KubeletSettings } from "nodeproof";
import { leaseOf, untilRenewed } from "../support/lease.js";
import { secondsOf } from "../support/units.js";
import { DAY, Store } from "./store.js";

const SIGNER = "kubernetes.io/kube-apiserver-client-kubelet";
/** Enough for a restart, a signature, and the ten seconds in which the kubelet notices a new certificate. */
const LAST_SECONDS = 30;

describe("Certificates", () => {
  describe("of the kubelet as a client", () => {
    const node = useNode({ versions: ">=1.19", labels: ["Disruptive", "RotateKubeletClientCertificate"] });

    async function writeKubeconfig(path: string, user: object): Promise<string> {
      const own = await node.readFile("/etc/kubernetes/kubelet.conf");
      const field = (name: string): string => present(new RegExp(` ${name}: (\\S+)`).exec(own)?.[1], name);
      const cluster = { server: field("server"), "certificate-authority-data": field("certificate-authority-data") };
      const config = {
        clusters: [{ name: "own", cluster }],
        users: [{ name: "own", user }],
        contexts: [{ name: "own", context: { cluster: "own", user: "own" } }],
        "current-context": "own",
      };
      await node.writeFile(path, JSON.stringify({ apiVersion: "v1", kind: "Config", ...config }));
      return path;
    }

    async function settingsOf(store: Store): Promise<Required<Pick<KubeletSettings, "flags" | "kubelet">>> {
      const user = { "client-certificate": store.current("client"), "client-key": store.current("client") };
      const kubeconfig = await writeKubeconfig(`${store.folder}/kubeconfig`, user);
      return {
        flags: [`--cert-dir=${store.folder}`, `--kubeconfig=${kubeconfig}`],
        kubelet: { rotateCertificates: true },
      };
    }

    /** kubeadm lets this group ask for a node's certificate, and has such requests approved. */
    async function bootstrapToken(): Promise<{ token: string; username: string }> {
      const [id, secret] = [randomBytes(3).toString("hex"), randomBytes(8).toString("hex")];
      await node.create("/api/v1/namespaces/kube-system/secrets", {
        metadata: { name: `bootstrap-token-${id}` },
        type: "bootstrap.kubernetes.io/token",
        stringData: {
          "token-id": id,
          "token-secret": secret,
          expiration: new Date(((await nodeTime(node)) + 3600) * 1000).toISOString(),
          "usage-bootstrap-authentication": "true",
          "auth-extra-groups": "system:bootstrappers:kubeadm:default-node-token",
        },
      });
      return { token: `${id}.${secret}`, username: `system:bootstrap:${id}` };
    }

    it("are renewed near their end, and the kubelet goes on past that without a restart", async () => {
      const store = await Store.create(node);
      const settings = await settingsOf(store);
      const end = await store.put("client", { from: -DAY, until: LAST_SECONDS });
      await node.kubelet.reconfigure(settings);
      const issued = await store.untilIssued(await store.untilRequested(SIGNER));
      await store.untilStored("client", issued);

      expect(new X509Certificate(issued).subject).to.equal(`O=system:nodes\nCN=system:node:${node.name}`);
      await eventually(
        "the kubelet has renewed its lease after the end of the old certificate",
        async () => expect(secondsOf((await leaseOf(node)).spec.renewTime), "its last renewal").to.be.above(end + 1),
        { within: LAST_SECONDS + 60 },
      );
      await node.run(pods.idle());
    });

    it("are not renewed before 70% of their life, nor without rotateCertificates", async () => {
      const store = await Store.create(node);
      const { flags } = await settingsOf(store);
      for (const [used, rotateCertificates] of [
        [0.65, true],
        [0.95, false],
      ] as const) {
        await node.kubelet.stop();
        await store.put("client", { from: -used * DAY, until: (1 - used) * DAY });
        await node.kubelet.reconfigure({ flags, kubelet: { rotateCertificates } });
        // A kubelet that is due asks as it starts.
        await untilRenewed(node, 1);

        expect(await store.requests(SIGNER), `the requests after ${used * 100}%`).to.deep.equal([]);
      }
    });

    it("that have expired stop the kubelet from starting, until it has a bootstrap token to get a new one", async () => {
      const store = await Store.create(node);
      const { flags, kubelet } = await settingsOf(store);
      await store.put("client", { from: -DAY, until: -60 });
      const bootstrap = `${store.folder}/bootstrap`;
      const settings = { kubelet, flags: [...flags, `--bootstrap-kubeconfig=${bootstrap}`] };
      expect(await node.kubelet.refusal(settings)).to.include("bootstrap");

      await node.kubelet.stop();
      const { token, username } = await bootstrapToken();
      await writeKubeconfig(bootstrap, { token });
      await node.kubelet.start();
      await store.untilStored("client", await store.untilIssued(await store.untilRequested(SIGNER, username)));
      await node.run(pods.idle());
    });
  });
});
