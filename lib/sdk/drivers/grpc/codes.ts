import type { Code } from "../faults.js";

/** The codes of gRPC's errors, from number 1 on. */
export const GRPC_CODES: readonly string[] = [
  "Canceled",
  "Unknown",
  "InvalidArgument",
  "DeadlineExceeded",
  "NotFound",
  "AlreadyExists",
  "PermissionDenied",
  "ResourceExhausted",
  "FailedPrecondition",
  "Aborted",
  "OutOfRange",
  "Unimplemented",
  "Internal",
  "Unavailable",
  "DataLoss",
  "Unauthenticated",
];

export function numberOf(code: Code): number {
  return GRPC_CODES.indexOf(GRPC_CODES.includes(String(code)) ? String(code) : "Unknown") + 1;
}

export function nameOf(number: number): string {
  return GRPC_CODES[number - 1] ?? "Unknown";
}
