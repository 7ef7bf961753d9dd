// Gives the entries of a kubeconfig kubectl's meaning, where the official client's differs.
import { createPrivateKey, X509Certificate } from "node:crypto";
import { readFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import type { Cluster, User } from "@kubernetes/client-node";
import { errorCode, InputError } from "../base/errors.js";
import { isPlainObject, type PlainObject } from "../base/objects.js";
import { rememberSecret } from "../base/redact.js";
import { readTextFile } from "../parse/text-file.js";
import { askPlugin, type Plugin } from "./credential-plugin.js";
import { oidcCredential, type Credential } from "./credential.js";
import { listOf, MEND, readContext, textOf, type ChosenContext, type KubeconfigChoice } from "./kubeconfig-file.js";
import { isLoopback, parseProxy, proxyFromVariables } from "./proxy.js";

export type { KubeconfigChoice };

/** The official client has these providers of its own, though kubectl has dropped them. */
const CLIENT_PROVIDERS = ["gcp", "azure"];
/** What `kubectl config view` prints in place of a secret or a certificate. */
const LEFT_OUT = ["REDACTED", "DATA+OMITTED"];

export interface LoadedKubeconfig {
  context: string;
  names: ChosenContext["names"];
  cluster: Cluster;
  user: User;
  /** Those of impersonation, of which the client knows only the user's name. */
  headers: Record<string, string | string[]>;
  /** Takes the place of the client's own ways to get a credential. */
  signIn?: () => Promise<Credential>;
}

/** Reads the fields of one entry, and names the context in what it refuses. */
class Entry {
  readonly fields: PlainObject;
  private readonly file: string;
  private readonly context: string;

  constructor(fields: PlainObject, file: string, context: string) {
    this.fields = fields;
    this.file = file;
    this.context = context;
  }

  wrong(cause: string, fix = MEND): InputError {
    return new InputError(`the context ${this.context} of ${this.file} ${cause}`, fix);
  }

  section(key: string): Entry | undefined {
    const fields = this.fields[key];
    return isPlainObject(fields) ? new Entry(fields, this.file, this.context) : undefined;
  }

  text(key: string): string | undefined {
    const text = textOf(this.fields[key]);
    if (text === undefined || !LEFT_OUT.includes(text)) return text;
    throw this.wrong(`has ${text} in place of its ${key}`, "Save it with `kubectl config view --raw`.");
  }

  /** kubectl reads YAML 1.1, in which yes and on are true. */
  flag(key: string): boolean {
    const word = this.text(key) ?? "false";
    if (!/^(true|yes|y|on|false|no|n|off)$/i.test(word))
      throw this.wrong(`has ${key}: ${word}`, "Write true or false.");
    return /^(true|yes|y|on)$/i.test(word);
  }

  path(key: string): string | undefined {
    const name = this.text(key);
    return name && resolve(dirname(this.file), name);
  }

  /** A certificate or a key, which is given by a file's name or in base64. */
  async pem(key: string): Promise<{ file?: string; data?: string; base64: string } | undefined> {
    const [file, data] = [this.path(key), this.text(`${key}-data`)];
    if (file && data) throw this.wrong(`has both ${key} and ${key}-data`, "Keep one.");
    if (!file && !data) return undefined;
    const bytes = await (file ? readFile(file) : Promise.resolve(Buffer.from(data!, "base64"))).catch(
      (error: unknown) => {
        throw this.wrong(`has a ${key} that cannot be read: ${file} (${String(errorCode(error))})`);
      },
    );
    if (!bytes.includes("-----BEGIN "))
      throw this.wrong(`has a ${file ? key : `${key}-data`} that is not PEM${file ? "" : " in base64"}`);
    return { file, data, base64: bytes.toString("base64") };
  }
}

function isPair(cert: string, key: string): boolean {
  try {
    const own = new X509Certificate(Buffer.from(cert, "base64"));
    // With no passphrase at all, OpenSSL would ask the terminal for one.
    return own.checkPrivateKey(createPrivateKey({ key: Buffer.from(key, "base64"), passphrase: "" }));
  } catch {
    return false;
  }
}

function serverOf(cluster: Entry, hasTls: boolean): URL {
  const given = cluster.text("server") ?? "";
  const address = given.includes("://") ? given : `${hasTls ? "https" : "http"}://${given}`;
  if (!/^https?:/i.test(address) || !URL.canParse(address))
    throw cluster.wrong("has no cluster with an http or https server");
  return new URL(address);
}

function pluginOf(exec: Entry, clusterInfo: PlainObject): Plugin {
  const command = exec.text("command");
  if (!command) throw exec.wrong("has a credential plugin with no command");
  const spec = { interactive: false, cluster: exec.flag("provideClusterInfo") ? clusterInfo : undefined };
  const info = JSON.stringify({ kind: "ExecCredential", apiVersion: exec.text("apiVersion"), spec });
  const env = listOf(exec.fields.env)
    .filter(isPlainObject)
    .map(({ name, value }) => [String(name), textOf(value) ?? ""] as const);
  return {
    command: command.includes("/") ? exec.path("command")! : command,
    args: listOf(exec.fields.args).map((arg) => textOf(arg) ?? ""),
    env: { ...Object.fromEntries(env), KUBERNETES_EXEC_INFO: info },
    installHint: exec.text("installHint"),
  };
}

function impersonation(user: Entry): LoadedKubeconfig["headers"] {
  const extra = Object.entries(user.section("as-user-extra")?.fields ?? {});
  const headers = [
    ["Group", user.fields["as-groups"]] as const,
    ["Uid", user.text("as-uid")] as const,
    ...extra.map(([key, values]) => [`Extra-${encodeURIComponent(key)}`, values] as const),
  ].flatMap(([name, values]) =>
    listOf(values).length > 0 ? [[`Impersonate-${name}`, listOf(values).map(String)] as const] : [],
  );
  if (headers.length > 0 && !user.text("as"))
    throw user.wrong("impersonates a group, a uid or extras, but no user", "Add `as`.");
  return Object.fromEntries(headers);
}

/** A token's file counts before the token, and a plugin only for a user who has nothing else. */
function signInOf(choice: KubeconfigChoice, user: Entry, plugin: Plugin | undefined): LoadedKubeconfig["signIn"] {
  const [tokenFile, token] = [user.path("tokenFile"), user.text("token")];
  if (tokenFile)
    return () =>
      readTextFile(tokenFile).then(
        ({ text }) => ({ token: text.trim() }),
        (error: Error) => (token ? { token } : Promise.reject(error)),
      );
  if (token) return () => Promise.resolve({ token: token.trim() });
  const provider = user.section("auth-provider")?.text("name");
  // It is read anew, so that a token that kubectl renews during a run is taken up.
  if (provider === "oidc")
    return async () => {
      const now = new Entry((await readContext(choice)).user, choice.file, "");
      return oidcCredential(now.section("auth-provider")?.section("config")?.text("id-token"));
    };
  if (provider && CLIENT_PROVIDERS.includes(provider)) return undefined;
  if (provider)
    throw user.wrong(`has the auth-provider ${provider}, which kubectl no longer has`, "Use its credential plugin.");
  const hasOwn = ["client-certificate", "client-certificate-data", "username"].some((key) => user.text(key));
  return plugin && !hasOwn ? () => askPlugin(plugin) : () => Promise.resolve({});
}

export async function loadKubeconfig(choice: KubeconfigChoice): Promise<LoadedKubeconfig> {
  const chosen = await readContext(choice);
  const { name, names } = chosen;
  const [cluster, user] = [new Entry(chosen.cluster, choice.file, name), new Entry(chosen.user, choice.file, name)];
  const isInsecure = cluster.flag("insecure-skip-tls-verify");
  const ca = await cluster.pem("certificate-authority");
  const [cert, key] = [await user.pem("client-certificate"), await user.pem("client-key")];
  if (ca && isInsecure)
    throw cluster.wrong("has both a certificate authority and insecure-skip-tls-verify", "Keep one.");
  if (cert && !key) throw user.wrong("has a client certificate, but no client-key");
  if (cert && key && !isPair(cert.base64, key.base64))
    throw user.wrong("has a client-key that is encrypted, damaged, or not that of its client certificate");
  const server = serverOf(cluster, isInsecure || (ca ?? cert) !== undefined);
  const isPlain = server.protocol === "http:";
  const ownProxy = cluster.text("proxy-url");
  const proxy = ownProxy
    ? parseProxy(ownProxy, `the proxy-url in ${choice.file}`)
    : proxyFromVariables(server, process.env);
  const reached: Cluster = {
    name,
    server: server.href.replace(/\/+$/, ""),
    caFile: ca?.file,
    caData: ca?.data,
    // The client refuses plain HTTP, as `kubectl proxy` serves it, without this.
    skipTLSVerify: isInsecure || isPlain,
    tlsServerName: cluster.text("tls-server-name"),
    proxyUrl: proxy?.href,
  };
  const common = { context: name, names, cluster: reached, headers: impersonation(user) };
  const identity = { name, impersonateUser: user.text("as") };
  // No credential crosses a network in the clear.
  if (isPlain && !(isLoopback(server) && (!proxy || isLoopback(proxy)))) return { ...common, user: identity };

  const extensions = listOf(cluster.fields.extensions).filter(isPlainObject);
  const exec = user.section("exec");
  const plugin =
    exec &&
    pluginOf(exec, {
      server: cluster.text("server"),
      "tls-server-name": reached.tlsServerName,
      "insecure-skip-tls-verify": isInsecure || undefined,
      "certificate-authority-data": ca?.base64,
      "proxy-url": ownProxy,
      "disable-compression": cluster.flag("disable-compression") || undefined,
      config: extensions.find((each) => each.name === "client.authentication.k8s.io/exec")?.extension ?? null,
    });
  for (const secret of ["token", "password"]) rememberSecret(user.text(secret) ?? "");
  const signingIn: User = {
    ...identity,
    certFile: cert?.file,
    certData: cert?.data,
    keyFile: key?.file,
    keyData: key?.data,
    token: user.text("token"),
    username: user.text("username"),
    password: user.text("password"),
    authProvider: user.fields["auth-provider"],
    exec: plugin && { ...exec.fields, command: plugin.command },
  };
  return { ...common, user: signingIn, signIn: signInOf(choice, user, plugin) };
}
