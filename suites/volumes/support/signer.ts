// What a signer of certificates.k8s.io does, which no cluster has for pods.
import { webcrypto } from "node:crypto";
import { present, uniqueName, type TestNode } from "nodeproof";

const GROUP = "/apis/certificates.k8s.io";
const EC = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
const HOUR_MS = 3_600_000;

export interface Signer {
  name: string;
  /** Its own, as PEM. */
  certificate: string;
  /** Takes a public key as PKIX, and gives PEM. */
  sign: (publicKey: Buffer, notBefore: Date, notAfter: Date) => Promise<string>;
}

export async function newSigner(): Promise<Signer> {
  // The library is imported on first use, because loading it would slow down every `list`.
  const x509 = await import("@peculiar/x509");
  const name = `nodeproof.test/${uniqueName("signer")}`;
  const keys = await webcrypto.subtle.generateKey(EC, false, ["sign", "verify"]);
  const own = await x509.X509CertificateGenerator.createSelfSigned({
    name: [{ CN: [name] }],
    keys,
    notAfter: new Date(Date.now() + 24 * HOUR_MS),
    extensions: [new x509.BasicConstraintsExtension(true, undefined, true)],
  });
  const sign: Signer["sign"] = async (publicKey, notBefore, notAfter) => {
    const leaf = await x509.X509CertificateGenerator.create({
      subject: "CN=pod",
      issuer: own.subjectName,
      publicKey: new x509.PublicKey(publicKey),
      signingKey: keys.privateKey,
      notBefore,
      notAfter,
    });
    return `${leaf.toString("pem")}\n`;
  };
  return { name, certificate: `${own.toString("pem")}\n`, sign };
}

/** The root of the group's first version that has this resource. Which one that is depends on how stable it is. */
export async function apiWith(node: TestNode, resource: string): Promise<string> {
  const { versions } = await node.api.get<{ versions: { version: string }[] }>(GROUP);
  const roots = versions.map(({ version }) => `${GROUP}/${version}`);
  const lists = await Promise.all(roots.map((root) => node.api.get<{ resources: { name: string }[] }>(root)));
  const root = roots.find((_, index) => lists[index]?.resources.some(({ name }) => name === resource));
  node.assume(root !== undefined, `an API server that serves ${resource}`);
  return present(root, "the API");
}

/** The blocks of a PEM file, each with its closing line break. */
export function pemBlocks(text = ""): string[] {
  return text.match(/-----BEGIN [^]+?-----END [A-Z ]+-----\n/g) ?? [];
}
