import { inspect } from "node:util";
import { isPlainObject } from "../../base/objects.js";

/** The name of a gRPC code as Go spells it, such as `"Unavailable"`, or an HTTP status. */
export type Code = string | number;

/** What to do to some calls. It has exactly one of `fail`, `delay`, `hold` and `loseAnswer`. */
export interface Fault<Request = unknown> {
  /** By default, every method. */
  method?: string | string[];
  /** Picks among the calls of those methods. */
  when?: (request: Request, method: string) => boolean;
  /** How many calls meet it. By default all do, until it is lifted. */
  times?: number;
  /** Fails the call with this code, and does not carry it out. */
  fail?: Code;
  /** Carries the call out after this many seconds. */
  delay?: number;
  /** Holds the call until the fault is lifted: its `"request"` before it is carried out, or its `"answer"` after. */
  hold?: "request" | "answer";
  /** Carries the call out, and then fails it with this code. */
  loseAnswer?: Code;
  /** The words of the error. */
  message?: string;
}

const KINDS = ["fail", "delay", "hold", "loseAnswer"] as const;

/** Specs run without a check of their types, and a mistyped fault would otherwise do nothing. */
export function assertFault<Request>(fault: Fault<Request>, codes?: readonly Code[]): void {
  const isText = (value: unknown): boolean => typeof value === "string";
  const code = [
    codes ? `one of ${codes.join(", ")}` : "a code",
    (value: unknown): boolean => codes?.includes(value as Code) ?? (isText(value) || Number.isInteger(value)),
  ] as const;
  const fields = new Map<string, readonly [wanted: string, isValid: (value: unknown) => boolean]>([
    ["method", ["a name or a list of names", (value) => [value].flat().length > 0 && [value].flat().every(isText)]],
    ["when", ["a function", (value) => typeof value === "function"]],
    ["times", ["a whole number above 0", (value) => Number.isInteger(value) && Number(value) > 0]],
    ["fail", code],
    ["delay", ["a number of seconds", (value) => Number.isFinite(value) && Number(value) >= 0]],
    ["hold", ['"request" or "answer"', (value) => value === "request" || value === "answer"]],
    ["loseAnswer", code],
    ["message", ["text", isText]],
  ]);
  if (!isPlainObject(fault)) throw new TypeError(`a fault is an object, not ${inspect(fault)}`);
  for (const [name, value] of Object.entries(fault)) {
    const [wanted, isValid] = fields.get(name) ?? [];
    if (!isValid)
      throw new TypeError(`a fault has no field "${name}": its fields are ${[...fields.keys()].join(", ")}`);
    if (value !== undefined && !isValid(value))
      throw new TypeError(`a fault's "${name}" must be ${wanted}, not ${inspect(value)}`);
  }
  if (KINDS.filter((kind) => fault[kind] !== undefined).length !== 1)
    throw new TypeError(`a fault needs exactly one of ${KINDS.join(", ")}`);
}
