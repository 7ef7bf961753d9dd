import { existsSync } from "node:fs";
import { InputError } from "../../base/errors.js";
import { isPlainObject } from "../../base/objects.js";
import { rememberSecret } from "../../base/redact.js";
import { escapeRegExp } from "../../base/text.js";
import type { KubeApi } from "../../kube/api.js";
import { readTextFile } from "../../parse/text-file.js";

const FIX =
  "Give a Docker config.json that has `auths`, or NAMESPACE/NAME of a Secret of the type kubernetes.io/dockerconfigjson.";

async function textOf(api: KubeApi, source: string): Promise<string> {
  const [, namespace, name] = /^([a-z\d-]+)\/([a-z\d][a-z\d.-]*)$/.exec(source) ?? [];
  if (existsSync(source) || !name) return (await readTextFile(source)).text;
  const secret = await api.find<{ data?: Record<string, string> }>(`/api/v1/namespaces/${namespace}/secrets/${name}`);
  if (!secret) throw new InputError(`--pull-secret ${source} is neither a file nor a Secret of the cluster`, FIX);
  return Buffer.from(secret.data?.[".dockerconfigjson"] ?? "", "base64").toString();
}

function authsIn(text: string): unknown {
  try {
    return (JSON.parse(text) as { auths?: unknown }).auths;
  } catch {
    return undefined;
  }
}

/** The Docker config for the run's pull secrets. Of a file, only the credentials for the given registry leave this machine. */
export async function readPullSecret(api: KubeApi, source: string, registry: string): Promise<string> {
  const auths = authsIn(await textOf(api, source));
  if (!isPlainObject(auths)) throw new InputError(`--pull-secret ${source} holds no Docker config`, FIX);
  const hostOf = (name: string): string =>
    name.replace(/^https?:\/\/|\/.*$/g, "").replace(/^index\.(?=docker\.io$)/, "");
  // For a kubelet, a wildcard stands within one label of the name.
  const serves = (name: string): boolean =>
    new RegExp(`^${hostOf(name).split("*").map(escapeRegExp).join("[^.]*")}$`).test(hostOf(registry));
  const own = Object.entries(auths).filter(
    ([name, entry]) => serves(name) && isPlainObject(entry) && (entry.auth ?? entry.password),
  );
  if (own.length === 0) {
    const fix =
      "A credential helper's passwords are not in the file: make one with `kubectl create secret docker-registry`.";
    throw new InputError(`--pull-secret ${source} has no credentials for ${hostOf(registry)}`, fix);
  }
  for (const [, entry] of own) {
    const { auth = "", password = "" } = entry as Record<string, string>;
    [auth, password].forEach(rememberSecret);
  }
  return JSON.stringify({ auths: Object.fromEntries(own) });
}
