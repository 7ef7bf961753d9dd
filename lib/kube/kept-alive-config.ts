import type { Agent, RequestOptions } from "node:https";
import { isDeepStrictEqual } from "node:util";
import { KubeConfig, type RequestContext } from "@kubernetes/client-node";
import { rememberSecret } from "../base/redact.js";

/** The client would read each certificate, and run a plugin that names no expiry, for every request. */
const CREDENTIALS_MS = 60_000;

type Credentials = RequestOptions & { agent: Agent; headers: Record<string, string> };

/** The official client's config, whose requests share their connections. On its own it shakes hands for each. */
export class KeptAliveConfig extends KubeConfig {
  private credentials: { value: Promise<Credentials>; until: number } | undefined;
  private last: Credentials | undefined;

  override async applyToHTTPSOptions(options: RequestOptions): Promise<void> {
    const credentials = await this.current();
    Object.assign(options, credentials, { headers: { ...credentials.headers, ...options.headers } });
  }

  override async applySecurityAuthentication(context: RequestContext): Promise<void> {
    const { agent, headers, auth } = await this.current();
    for (const [name, value] of Object.entries(headers)) context.setHeaderParam(name, value);
    if (auth) context.setHeaderParam("Authorization", `Basic ${Buffer.from(auth).toString("base64")}`);
    context.setAgent(agent);
  }

  /** Makes the next request ask for its credentials again. */
  forgetCredentials(): void {
    this.credentials = undefined;
  }

  private current(): Promise<Credentials> {
    if (!this.credentials || Date.now() > this.credentials.until) {
      this.credentials = { value: this.renew(), until: Date.now() + CREDENTIALS_MS };
      this.credentials.value.catch(() => this.forgetCredentials());
    }
    return this.credentials.value;
  }

  private async renew(): Promise<Credentials> {
    const options = { headers: { "User-Agent": "nodeproof" } } as unknown as Credentials;
    await super.applyToHTTPSOptions(options);
    rememberSecret(options.headers.Authorization?.replace("Bearer ", "") ?? "");
    // A connection belongs to the certificate that opened it.
    const isSameClient = this.last && isDeepStrictEqual(this.last.cert, options.cert);
    options.agent = isSameClient ? this.last!.agent : Object.assign(options.agent, { keepAlive: true });
    return (this.last = options);
  }
}
