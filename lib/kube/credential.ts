import type { PlainObject } from "../base/objects.js";
import { ApiError, statusIn, UNAUTHORIZED } from "./api-error.js";

/** What a user gets by signing in, as opposed to what stands in the kubeconfig. */
export interface Credential {
  token?: string;
  certificate?: { cert: string; key: string };
  /** In milliseconds since 1970. By default it is asked for again after a minute. */
  goodUntil?: number;
}

/** The kubeconfig gives no credentials, or none that the cluster accepts. */
export class SignInError extends ApiError {
  override readonly name = "ApiError";
  override readonly fix: string;

  constructor(cause: string, fix: string) {
    super(cause, UNAUTHORIZED);
    this.fix = fix;
  }
}

/** What a JWT says, unverified. Any other token says nothing. */
export function claimsOf(token: string): PlainObject {
  return { ...statusIn(Buffer.from(token.split(".")[1] ?? "", "base64url").toString()) };
}

/** Renewing it would use up a refresh token that only kubectl, which writes the kubeconfig, can replace. */
export function oidcCredential(idToken: unknown): Credential {
  const token = typeof idToken === "string" ? idToken : "";
  const expiry = new Date(Number(claimsOf(token).exp) * 1000);
  if (token && !(expiry.getTime() < Date.now())) return { token };
  throw new SignInError(
    token
      ? `the kubeconfig's OIDC token has expired, at ${expiry.toISOString()}`
      : "the kubeconfig has no OIDC token yet",
    "Run `kubectl get nodes` with this kubeconfig, which renews the token and saves it there. If that fails, sign in again.",
  );
}
