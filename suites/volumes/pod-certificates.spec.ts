import { createPublicKey, type KeyObject } from "node:crypto";
import { eventually, expect, pods, present, uniqueName, useNode, type TestPod } from "nodeproof";
import { filesIn, textsOf } from "./support/files.js";
import { apiWith, newSigner, pemBlocks } from "./support/signer.js";
import { submitBlocked, untilMountFails } from "./support/waits.js";

const LIFETIME = 7200;

interface CertificateRequest {
  metadata: { name: string };
  spec: { podUID: string; pkixPublicKey?: string; stubPKCS10Request?: string };
}

/** Later releases send the key inside a PKCS #10 request. */
async function publicKeyOf({ spec: { pkixPublicKey, stubPKCS10Request = "" } }: CertificateRequest): Promise<Buffer> {
  if (pkixPublicKey) return Buffer.from(pkixPublicKey, "base64");
  const { Pkcs10CertificateRequest } = await import("@peculiar/x509");
  return Buffer.from(new Pkcs10CertificateRequest(stubPKCS10Request).publicKey.rawData);
}

function inPkix(key: KeyObject): Buffer {
  return key.export({ format: "der", type: "spki" });
}

/** The API server takes times in whole seconds. */
function timeIn(seconds: number, from = Date.now()): Date {
  return new Date((Math.floor(from / 1000) + seconds) * 1000);
}

describe("Volumes", () => {
  describe("of a pod's certificate", () => {
    const node = useNode({ versions: ">=1.34", gates: ["PodCertificateRequest"], access: "pods" });

    async function requestFor(
      podCertificate: object,
    ): Promise<{ pod: TestPod; request: CertificateRequest; path: string }> {
      const api = await apiWith(node, "podcertificaterequests");
      const collection = `${api}/namespaces/${node.namespace}/podcertificaterequests`;
      const serviceAccountName = uniqueName("account");
      await node.create(`/api/v1/namespaces/${node.namespace}/serviceaccounts`, {
        metadata: { name: serviceAccountName },
      });
      const volumes = { identity: { projected: { sources: [{ podCertificate }] } } };
      const pod = await submitBlocked(node, pods.idle({ volumes, spec: { serviceAccountName } }));
      const request = await eventually("the kubelet has asked for a certificate", async () => {
        const requests = await node.api.list<CertificateRequest>(collection);
        return present(
          requests.find(({ spec }) => spec.podUID === pod.uid),
          "its request",
        );
      });
      expect(request.spec, "the request").to.include({ podName: pod.name, nodeName: node.name, serviceAccountName });
      return { pod, request, path: `${collection}/${request.metadata.name}/status` };
    }

    function answer(path: string, type: "Issued" | "Denied", status: object = {}): Promise<unknown> {
      const conditions = [
        { type, status: "True", reason: "BySpec", message: "so it was decided", lastTransitionTime: timeIn(0) },
      ];
      return node.api.patch(path, { status: { conditions, ...status } });
    }

    it("hold the issued chain and its key, which is of the type that the pod asks for", async () => {
      const signer = await newSigner();
      const asked = { signerName: signer.name, maxExpirationSeconds: LIFETIME };
      const paths = { credentialBundlePath: "bundle.pem", keyPath: "key.pem", certificateChainPath: "chain.pem" };
      const { pod, request, path } = await requestFor({ ...asked, ...paths, keyType: "ECDSAP384" });
      expect(request.spec, "the request").to.include(asked);
      const [publicKey, now] = [await publicKeyOf(request), Date.now()];
      const [notBefore, notAfter] = [timeIn(0, now), timeIn(LIFETIME, now)];
      const certificateChain = (await signer.sign(publicKey, notBefore, notAfter)) + signer.certificate;
      await answer(path, "Issued", {
        certificateChain,
        notBefore,
        notAfter,
        beginRefreshAt: timeIn(LIFETIME / 2, now),
      });
      await pod.untilRunning();

      const texts = textsOf(await filesIn(pod, ["/identity"]));
      expect(Object.keys(texts), "its files").to.have.members(Object.values(paths).map((name) => `/identity/${name}`));
      const [key = "", ...chain] = pemBlocks(texts["/identity/bundle.pem"]);
      expect(texts["/identity/chain.pem"], "the chain").to.equal(certificateChain);
      expect(chain.join(""), "the chain in the bundle").to.equal(certificateChain);
      // Compared so that no report shows the key.
      expect(texts["/identity/key.pem"] === key, "whether the bundle begins with the key").to.equal(true);
      expect(inPkix(createPublicKey(key)).equals(publicKey), "whether the key is the certificate's").to.equal(true);
      expect(createPublicKey(key).asymmetricKeyDetails, "the key").to.include({ namedCurve: "secp384r1" });
    });

    it("keep a pod from starting when its request is denied, and say why", async () => {
      const source = { signerName: (await newSigner()).name, keyType: "ED25519", credentialBundlePath: "bundle.pem" };
      const { pod, path } = await requestFor(source);
      await answer(path, "Denied");
      await untilMountFails(pod, "identity", "so it was decided");

      expect((await pod.status()).phase).to.equal("Pending");
    });
  });
});
