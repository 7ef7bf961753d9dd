import type { KubeletSettings, Registry, TestNode } from "nodeproof";
import { loginOf } from "./private-pulls.js";

const FOLDER = "/kind/credential-provider";

export const PROVIDERS = { versions: ">=1.24", labels: ["KubeletCredentialProviders"] };

/** Appends its argument, a variable and the request to a file, and answers with a prepared response. */
const PROVIDER = `#!/bin/sh
echo "$1 $FROM_CONFIG $(cat)" >>${FOLDER}/calls
cat ${FOLDER}/response.json
`;

export const RESPONSE_FILE = `${FOLDER}/response.json`;

function apiVersionOf(node: TestNode, group: string): string {
  return `${group}.k8s.io/${node.version.is("<1.26") ? "v1beta1" : "v1"}`;
}

/** Puts the provider's program on the node, and returns the settings that configure it with these fields. */
export async function providerSettings(
  node: TestNode,
  fields: object,
): Promise<Required<Pick<KubeletSettings, "files" | "flags">>> {
  const provider = {
    name: "provider",
    apiVersion: apiVersionOf(node, "credentialprovider.kubelet"),
    matchImages: ["*.nodeproof.test"],
    defaultCacheDuration: "1h",
    args: ["argument"],
    env: [{ name: "FROM_CONFIG", value: "variable" }],
    ...fields,
  };
  const config = {
    apiVersion: apiVersionOf(node, "kubelet.config"),
    kind: "CredentialProviderConfig",
    providers: [provider],
  };
  await node.writeFile(`${FOLDER}/provider`, PROVIDER);
  await node.writeFile(`${FOLDER}/calls`, "");
  await node.sh('chmod +x "$1"', `${FOLDER}/provider`);
  return {
    files: { [`${FOLDER}/config.json`]: JSON.stringify(config) },
    flags: [
      `--image-credential-provider-config=${FOLDER}/config.json`,
      `--image-credential-provider-bin-dir=${FOLDER}`,
    ],
  };
}

/** An answer that holds the registry's login. */
export function responseOf(node: TestNode, registry: Registry, fields: object): string {
  return JSON.stringify({
    apiVersion: apiVersionOf(node, "credentialprovider.kubelet"),
    kind: "CredentialProviderResponse",
    auth: { [registry.host]: loginOf(registry) },
    ...fields,
  });
}

/** Restarts the kubelet with a provider of the registry's login. Returns a function that gives its calls so far. */
export async function installProvider(
  node: TestNode,
  registry: Registry,
  fields: object,
  response: object,
): Promise<() => Promise<string[]>> {
  const { files, flags } = await providerSettings(node, { matchImages: [registry.host], ...fields });
  await node.kubelet.reconfigure({ flags, files: { ...files, [RESPONSE_FILE]: responseOf(node, registry, response) } });
  return async () => (await node.readFile(`${FOLDER}/calls`)).split("\n").filter(Boolean);
}
