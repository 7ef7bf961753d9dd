import { HostError } from "../base/errors.js";

export const UNAUTHORIZED = 401;
export const FORBIDDEN = 403;
export const NOT_FOUND = 404;
export const CONFLICT = 409;
export const TOO_MANY_REQUESTS = 429;

/** The API server refused a request, or it gave no answer, and then `status` is undefined. */
export class ApiError extends HostError {
  readonly status: number | undefined;
  /** The server's own words, if it answered. */
  readonly words: string | undefined;

  constructor(message: string, status?: number, words?: string) {
    super(message);
    this.status = status;
    this.words = words;
  }
}

/** A handler for `catch` that takes this status for success. */
export function ignoring(status: number): (error: unknown) => undefined {
  return (error) => {
    if (!(error instanceof ApiError && error.status === status)) throw error;
  };
}

/** The words with which RBAC, Pod Security, a quota or an admission policy forbade a request, if one did. */
export function policyRefusal(error: unknown): string | undefined {
  if (!(error instanceof Error)) return undefined;
  // Not by class: a spec may bring a second copy of this package. `code` and `body` are those of a typed client's error.
  const { status, code, words, body } = error as Error & Partial<Record<"status" | "code" | "words" | "body", unknown>>;
  const said = [words, body].find((each) => typeof each === "string") ?? "";
  const isDenied = /admission webhook .* denied|ValidatingAdmissionPolicy .* denied/.test(said);
  return (status ?? code) === FORBIDDEN || isDenied ? statusMessage(said) || error.message : policyRefusal(error.cause);
}

/** A policy does not change its mind, nor do credentials come back. The kubelet's own 403 may pass, as its cache expires. */
export function isRefusedForGood(error: unknown): boolean {
  if (error instanceof Error && Reflect.get(error, "status") === UNAUTHORIZED) return true;
  return /\bis forbidden: |pods\/exec answered|denied/.test(policyRefusal(error) ?? "");
}

export function statusMessage(body: string): string {
  try {
    return (JSON.parse(body) as { message?: string }).message ?? body;
  } catch {
    return body.trim();
  }
}
