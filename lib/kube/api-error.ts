import type { V1Status } from "@kubernetes/client-node";
import { foundNoListener, HostError, KubeletError, messageOf } from "../base/errors.js";
import { isPlainObject } from "../base/objects.js";

export const UNAUTHORIZED = 401;
export const FORBIDDEN = 403;
export const NOT_FOUND = 404;
export const CONFLICT = 409;
export const TOO_MANY_REQUESTS = 429;
export const SERVER_ERROR = 500;

/** Admission chooses its own code and reason, so this part of a Status's message is all that marks its denial. */
const ADMISSION_DENIAL = /admission webhook .* denied|ValidatingAdmissionPolicy .* denied/;

/** The API server answers every error of its own with a Status. What it passes on from a kubelet is plain text. */
export function statusIn(body: unknown): V1Status | undefined {
  try {
    const parsed: unknown = typeof body === "string" ? JSON.parse(body) : body;
    return isPlainObject(parsed) ? parsed : undefined;
  } catch {
    return undefined;
  }
}

/** The API server refused a request, or it gave no answer, and then `status` is undefined. */
export class ApiError extends HostError {
  readonly status: number | undefined;
  /** The server's own words, if it answered. */
  readonly words: string | undefined;
  readonly body: V1Status | undefined;

  constructor(message: string, status?: number, words?: string, body?: V1Status) {
    super(message);
    this.status = status;
    this.words = words;
    this.body = body;
  }

  static ofAnswer(what: string, status: number, text: string): ApiError {
    const body = statusIn(text);
    const words = body?.message ?? text.trim();
    return new ApiError(`${what} answered ${status}: ${words}`, status, words, body);
  }
}

/** A request got no answer, or only a part of one. */
export class Unanswered extends ApiError {
  override readonly name = "ApiError";
  /** The cause, without the request. */
  readonly why: string;

  constructor(message: string, cause: unknown) {
    super(message);
    this.why = messageOf(cause);
    this.isGone = foundNoListener(cause);
  }
}

/** What went wrong, for a message that names the place itself. */
export function withoutRequest(error: unknown): string {
  if (error instanceof Unanswered) return error.why;
  return (error instanceof ApiError ? error.words : undefined) ?? messageOf(error);
}

/** The cluster let a request through, and the kubelet turned the API server away, as when it has lost its client CA. */
export class KubeletDenial extends KubeletError {
  override readonly name = "KubeletError";
  readonly isKubeletDenial = true;
  readonly status: number | undefined;
  readonly checks: { name: string; observed: string }[];

  constructor({ message, status }: ApiError) {
    super(`the kubelet refuses the API server: ${message}`);
    this.status = status;
    this.checks = [{ name: "the kubelet lets the API server in", observed: String(status) }];
  }
}

/** The kubelet's own 500. It may pass like any other, as after a start, but one that ends a spec is the kubelet's fault. */
export class KubeletServerError extends ApiError {
  override readonly name = "KubeletError";
  readonly isKubeletServerError = true;
  readonly checks: { name: string; observed: string }[];

  constructor(path: string, { status, words }: ApiError) {
    super(`the kubelet answers ${path} with ${status}: ${words}`, status, words);
    this.checks = [{ name: `the kubelet serves ${path}`, observed: String(status) }];
  }
}

// None of these goes by class: a spec may bring a second copy of this package.

export function isKubeletDenial(error: unknown): boolean {
  return error instanceof Error && "isKubeletDenial" in error;
}

export function isKubeletServerError(error: unknown): boolean {
  return error instanceof Error && "isKubeletServerError" in error;
}

/** What the cluster answered. `code` is that of a typed client's error. */
function answerIn(error: unknown): { code: number; body: V1Status | undefined; words: string } | undefined {
  if (!(error instanceof Error) || isKubeletDenial(error)) return undefined;
  const fields = error as Error & Partial<Record<"status" | "code" | "words" | "body", unknown>>;
  const code = fields.status ?? fields.code;
  if (typeof code !== "number") return answerIn(error.cause);
  const body = statusIn(fields.body);
  return { code, body, words: body?.message ?? (typeof fields.words === "string" ? fields.words : error.message) };
}

/** The words with which RBAC, Pod Security, a quota or an admission policy forbade a request, if one did. */
export function policyRefusal(error: unknown): string | undefined {
  const { code, body, words } = answerIn(error) ?? {};
  return code === FORBIDDEN || ADMISSION_DENIAL.test(body?.message ?? "") ? words : undefined;
}

/** A quota refuses a write until its controller has given it a status, and when two writes race for it. */
export function isQuotaRace(status: number, text: string): boolean {
  const { details, message = "" } = statusIn(text) ?? {};
  // The first differs from a policy's refusal in nothing but its message.
  if (status === FORBIDDEN) return message.includes("status unknown for quota");
  return status === CONFLICT && details?.kind === "resourcequotas";
}

export function isUnauthorized(error: unknown): boolean {
  return answerIn(error)?.code === UNAUTHORIZED;
}

/** A policy does not change its mind, nor do credentials come back. */
export function isRefusedForGood(error: unknown): boolean {
  return isUnauthorized(error) || policyRefusal(error) !== undefined;
}

/** No answer, or one of a server that is busy or away for a moment, as during an upgrade. */
export function isTransient(error: unknown): boolean {
  return (
    error instanceof ApiError && (error.status === TOO_MANY_REQUESTS || (error.status ?? Infinity) >= SERVER_ERROR)
  );
}

/** A handler for `catch` that takes this status for success. */
export function ignoring(status: number): (error: unknown) => undefined {
  return (error) => {
    if (!(error instanceof ApiError && error.status === status)) throw error;
  };
}
