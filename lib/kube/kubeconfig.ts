import { dirname, resolve } from "node:path";
import type { KubeConfig } from "@kubernetes/client-node";
import { getProxyForUrl } from "proxy-from-env";
import { InputError } from "../base/errors.js";
import { isPlainObject, type PlainObject } from "../base/objects.js";
import { rememberSecret } from "../base/redact.js";
import { readTextFile } from "../parse/text-file.js";
import { parseYamlFile } from "../parse/yaml-file.js";

/** A kubeconfig holds the certificates of every cluster that its owner has used. */
const MOST_MIB = 16;
const LOOPBACK = /^(localhost|127\.[\d.]+|\[::1\])$/;

/** The context to use. No other kubeconfig is ever read. */
export interface KubeconfigChoice {
  file: string;
  /** By default the file's current one. */
  context?: string;
}

function entryOf(document: PlainObject, kind: "cluster" | "context" | "user", name: unknown): PlainObject | undefined {
  const entries = [document[`${kind}s`]].flat().filter(isPlainObject);
  const entry = entries.find((each) => each.name === name);
  return entry && (isPlainObject(entry[kind]) ? entry[kind] : {});
}

/** The chosen context alone, so that a broken entry of another cluster does no harm. */
function chosenIn(
  document: unknown,
  choice: KubeconfigChoice,
): { name: string; cluster: PlainObject; user: PlainObject } {
  const { file } = choice;
  if (!isPlainObject(document) || !Array.isArray(document.contexts) || document.contexts.length === 0)
    throw new InputError(`${file} is no kubeconfig: it has no contexts`, "Give the file that you give to kubectl.");
  const wanted: unknown = choice.context ?? document["current-context"];
  const context = entryOf(document, "context", wanted);
  if (typeof wanted !== "string" || !context) {
    const names = document.contexts.filter(isPlainObject).map(({ name }) => String(name));
    const cause = wanted ? `has no context ${JSON.stringify(wanted)}` : "has no current context";
    throw new InputError(`${file} ${cause}`, `Give --context with one of ${names.slice(0, 20).join(", ")}.`);
  }
  const cluster = entryOf(document, "cluster", context.cluster);
  const user = context.user ? entryOf(document, "user", context.user) : {};
  const fix = "Mend the file, or choose another context.";
  if (!user) throw new InputError(`the context ${wanted} of ${file} names a user that the file does not have`, fix);
  if (typeof cluster?.server !== "string" || !/^https?:\/\//.test(cluster.server) || !URL.canParse(cluster.server))
    throw new InputError(`the context ${wanted} of ${file} has no cluster with an http or https server`, fix);
  if (user["as-groups"] ?? user["as-uid"] ?? user["as-user-extra"])
    throw new InputError(`the context ${wanted} of ${file} impersonates more than a user's name`, "Keep only `as`.");
  return { name: wanted, cluster, user };
}

/** What kubectl gives a credential plugin, and the client does not. */
function completePlugin(exec: PlainObject, cluster: PlainObject, folder: string): PlainObject {
  const info = {
    kind: "ExecCredential",
    apiVersion: exec.apiVersion,
    spec: { interactive: false, cluster: exec.provideClusterInfo ? cluster : undefined },
  };
  const command = String(exec.command);
  return {
    ...exec,
    command: command.includes("/") ? resolve(folder, command) : command,
    args: exec.args ?? [],
    env: [...[exec.env ?? []].flat(), { name: "KUBERNETES_EXEC_INFO", value: JSON.stringify(info) }],
  };
}

/** Loads the chosen context into the official client's config, with kubectl's meaning where the two differ. */
export async function loadKubeconfig(config: KubeConfig, choice: KubeconfigChoice): Promise<void> {
  const text = await readTextFile(choice.file, { mostMiB: MOST_MIB });
  const { name, cluster, user } = chosenIn(parseYamlFile(text), choice);
  const folder = dirname(resolve(choice.file));
  const server = new URL(String(cluster.server));
  const environmentProxy = LOOPBACK.test(server.hostname) ? "" : getProxyForUrl(server.href);
  const completeCluster = {
    ...cluster,
    "proxy-url": cluster["proxy-url"] ?? (environmentProxy || undefined),
    // The client refuses plain HTTP, as `kubectl proxy` serves it, without this.
    ...(server.protocol === "http:" && { "insecure-skip-tls-verify": true }),
  };
  const completeUser = {
    ...user,
    exec: isPlainObject(user.exec) ? completePlugin(user.exec, cluster, folder) : undefined,
  };
  config.loadFromString(
    JSON.stringify({
      "current-context": name,
      contexts: [{ name, context: { cluster: name, user: name } }],
      clusters: [{ name, cluster: completeCluster }],
      users: [{ name, user: completeUser }],
    }),
  );
  config.makePathsAbsolute(folder);
  if (typeof user.token === "string") rememberSecret(user.token);
  if (typeof user.tokenFile === "string") {
    const file = resolve(folder, user.tokenFile);
    config.addAuthenticator({
      isAuthProvider: () => true,
      async applyAuthentication(_user, options): Promise<void> {
        const token = (await readTextFile(file)).text.trim();
        options.headers = { ...options.headers, Authorization: `Bearer ${token}` };
      },
    });
  }
}
