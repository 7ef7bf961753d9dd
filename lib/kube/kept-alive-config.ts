import { X509Certificate } from "node:crypto";
import type { Agent, RequestOptions } from "node:https";
import { createSecureContext, type SecureContext } from "node:tls";
import { isDeepStrictEqual } from "node:util";
import { KubeConfig, type RequestContext, type User } from "@kubernetes/client-node";
import { rememberSecret } from "../base/redact.js";
import { claimsOf, type Credential } from "./credential.js";
import type { LoadedKubeconfig } from "./kubeconfig.js";
import { systemRoots } from "./system-roots.js";

/** The client would read each certificate for every request. */
const CREDENTIALS_MS = 60_000;
/** Go trusts any certificate that it is given, and OpenSSL by default only a root. */
const TRUST = { allowPartialTrustChain: true };

type Credentials = RequestOptions & { agent: Agent; headers: Record<string, string | string[]> };

function withCredential(user: User, { token, certificate }: Credential): User {
  const encoded = (pem: string): string => Buffer.from(pem).toString("base64");
  const own = certificate && {
    certData: encoded(certificate.cert),
    keyData: encoded(certificate.key),
    keyFile: undefined,
  };
  return { ...user, ...own, token, exec: undefined, authProvider: undefined };
}

/** As a context, since the authorities would otherwise be parsed for each connection. */
function trustingSystem({ cert, key }: Credentials): SecureContext {
  return createSecureContext({ ...TRUST, cert, key, ca: systemRoots(process.env) });
}

/** The official client's config, whose requests share their connections. On its own it shakes hands for each. */
export class KeptAliveConfig extends KubeConfig {
  private readonly loaded: LoadedKubeconfig;
  /** Shared with the views of this config that specs are given. */
  private readonly kept: { last?: Credentials; goodUntil: number; renewal?: Promise<Credentials> } = { goodUntil: 0 };

  constructor(loaded: LoadedKubeconfig) {
    super();
    const { context: name, cluster, user } = loaded;
    this.loaded = loaded;
    this.loadFromOptions({
      clusters: [cluster],
      users: [user],
      contexts: [{ name, cluster: name, user: name }],
      currentContext: name,
    });
  }

  override async applyToHTTPSOptions(options: RequestOptions): Promise<void> {
    const credentials = await this.current();
    Object.assign(options, credentials, { headers: { ...credentials.headers, ...options.headers } });
  }

  override async applySecurityAuthentication(context: RequestContext): Promise<void> {
    const { agent, headers, auth } = await this.current();
    for (const [name, value] of Object.entries(headers)) context.setHeaderParam(name, String(value));
    if (auth) context.setHeaderParam("Authorization", `Basic ${Buffer.from(auth).toString("base64")}`);
    context.setAgent(agent);
  }

  get clusterName(): string {
    return this.loaded.names.cluster;
  }

  /** Who the credentials in use say that the user is, or else the name of the kubeconfig's entry. */
  get claimedUser(): string | undefined {
    const { user, names } = this.loaded;
    const { cert, headers } = this.kept.last ?? {};
    const { email, sub } = claimsOf(String(headers?.Authorization ?? ""));
    const subject = cert && /^CN=(.*)/m.exec(new X509Certificate(cert as Buffer).subject)?.[1];
    return [user.impersonateUser, subject, email, sub, user.username, names.user].find(
      (name) => typeof name === "string",
    );
  }

  /** Makes the next request ask for its credentials again. */
  forgetCredentials(): void {
    this.kept.goodUntil = 0;
  }

  private current(): Promise<Credentials> {
    const { kept } = this;
    if (kept.last && Date.now() < kept.goodUntil) return Promise.resolve(kept.last);
    return (kept.renewal ??= this.renew().finally(() => (kept.renewal = undefined)));
  }

  private async renew(): Promise<Credentials> {
    const { cluster, user, headers, signIn } = this.loaded;
    const credential = await signIn?.();
    const signedIn = new KubeConfig();
    signedIn.loadFromClusterAndUser(cluster, credential ? withCredential(user, credential) : user);
    const options = { ...TRUST, headers: { "User-Agent": "nodeproof", ...headers } } as unknown as Credentials;
    await signedIn.applyToHTTPSOptions(options);
    rememberSecret(String(options.headers.Authorization ?? "").replace("Bearer ", ""));
    Object.assign(Object.assign(options.agent, { keepAlive: true }).options, TRUST);
    // A connection belongs to the certificate that opened it.
    const { last } = this.kept;
    if (last && isDeepStrictEqual(last.cert, options.cert)) options.agent = last.agent;
    // On the request, since the agent of a proxy uses its own options only for the way to the proxy.
    if (!options.ca && !cluster.skipTLSVerify) Object.assign(options, { secureContext: trustingSystem(options) });
    this.kept.goodUntil = credential?.goodUntil ?? Date.now() + CREDENTIALS_MS;
    return (this.kept.last = options);
  }
}
