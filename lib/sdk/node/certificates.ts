import { createPrivateKey, KeyObject, webcrypto } from "node:crypto";
import { isIP } from "node:net";

/** What a certificate says. */
export interface CertificateOptions {
  /** A client's user name. */
  commonName: string;
  /** A client's group. */
  organization?: string;
  /** With names or addresses it is a server's certificate, and without them a client's. */
  hosts?: string[];
  /** In seconds since 1970. By default it is valid from a day ago, and for a day to come. */
  notBefore?: number;
  notAfter?: number;
}

/** A certificate and its private key, both as PEM. */
export interface KeyPair {
  certificate: string;
  key: string;
}

const DAY = 24 * 3600;
const EC = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };

/** kubeadm makes RSA keys unless it is told otherwise. */
async function signingKey(pem: string): Promise<webcrypto.CryptoKey> {
  const jwk = createPrivateKey(pem).export({ format: "jwk" });
  const algorithm = jwk.kty === "RSA" ? { name: "RSASSA-PKCS1-v1_5", hash: "SHA-256" } : { ...EC, namedCurve: jwk.crv };
  return webcrypto.subtle.importKey("jwk", jwk, algorithm, false, ["sign"]);
}

/** Signs a certificate for a new key. The API's own signer gives none that ends within ten minutes. */
export async function issueCertificate(authority: KeyPair, options: CertificateOptions): Promise<KeyPair> {
  const now = Date.now() / 1000;
  const { commonName, organization, hosts, notBefore = now - DAY, notAfter = now + DAY } = options;
  // The library is imported on first use, because loading it would slow down every `list`.
  const x509 = await import("@peculiar/x509");
  const { publicKey, privateKey } = await webcrypto.subtle.generateKey(EC, true, ["sign", "verify"]);
  const names = hosts?.map((value) => ({ type: isIP(value) ? ("ip" as const) : ("dns" as const), value }));
  const certificate = await x509.X509CertificateGenerator.create({
    subject: [...(organization ? [{ O: [organization] }] : []), { CN: [commonName] }],
    issuer: new x509.X509Certificate(authority.certificate).subjectName,
    notBefore: new Date(notBefore * 1000),
    notAfter: new Date(notAfter * 1000),
    publicKey,
    signingKey: await signingKey(authority.key),
    extensions: [
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
      new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage[names ? "serverAuth" : "clientAuth"]]),
      ...(names ? [new x509.SubjectAlternativeNameExtension(names)] : []),
    ],
  });
  const key = KeyObject.from(privateKey).export({ format: "pem", type: "pkcs8" }).toString();
  return { certificate: `${certificate.toString("pem")}\n`, key };
}
