// The authorities that kubectl trusts where a kubeconfig names none. Node has its own list, and ignores the system's.
import { readdirSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import tls from "node:tls";

/** Of Debian and Alpine, Red Hat, SUSE, and macOS. */
const BUNDLES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
  "/etc/ssl/cert.pem",
];

function orNone(read: () => string[]): string[] {
  try {
    return read();
  } catch {
    return [];
  }
}

export function systemRoots({ SSL_CERT_FILE, SSL_CERT_DIR, NODE_EXTRA_CA_CERTS }: NodeJS.ProcessEnv): string[] {
  const folders = SSL_CERT_DIR?.split(delimiter) ?? [];
  const files = [
    ...(SSL_CERT_FILE ? [SSL_CERT_FILE] : BUNDLES),
    ...folders.flatMap((folder) => orNone(() => readdirSync(folder).map((name) => join(folder, name)))),
    ...(NODE_EXTRA_CA_CERTS ? [NODE_EXTRA_CA_CERTS] : []),
  ];
  // From Node 22.15 on, this has the keychain of macOS.
  const { getCACertificates } = tls as { getCACertificates?: (type: "system") => string[] };
  return [
    ...tls.rootCertificates,
    ...(getCACertificates?.("system") ?? []),
    ...files.flatMap((file) => orNone(() => [readFileSync(file, "utf8")])),
  ];
}
