import { redact } from "../../base/redact.js";
import { caseSchema, type Surface } from "../../model/results.js";
import { bounded } from "../../report/record/bounded.js";
import type { JobResult } from "./protocol.js";

/** Fields whose values are the report's own words and paths. */
const STRUCTURAL = new Set([
  "outcome",
  "skippedFor",
  "kind",
  "unit",
  "side",
  "artifacts",
  "witness",
  "invariant",
  "symptom",
  "facts",
  "by",
]);

const recordedSchema = caseSchema.pick({ problem: true, waits: true, plots: true, measures: true, notes: true });

function redactAll<T>(value: T): T {
  if (typeof value === "string") return redact(value) as T;
  if (Array.isArray(value)) return value.map(redactAll) as T;
  if (value === null || typeof value !== "object") return value;
  const fields = Object.entries(value).map(([key, item]): unknown[] => [
    key,
    STRUCTURAL.has(key) ? item : redactAll(item),
  ]);
  return Object.fromEntries(fields) as T;
}

function withoutHeaders(surface: Surface): Surface {
  const config = Object.entries(surface.config).map(([path, value]): [string, unknown] => [
    path,
    path.startsWith("staticPodURLHeader.") ? ["[redacted]"] : value,
  ]);
  return { ...surface, config: Object.fromEntries(config) };
}

/** A result as it may leave the lane: without secrets, then cut to size, and with no value that results.json cannot hold. */
export function reportSafe({ surface, trial, inputs, ...result }: JobResult): JobResult {
  const issue = recordedSchema.safeParse(result).error?.issues[0];
  if (!issue) {
    const unredactedChecks = bounded({ problem: result.problem }).problem?.checks;
    return {
      ...bounded(redactAll(result)),
      unredactedChecks,
      trial,
      inputs,
      surface: surface && withoutHeaders(surface),
    };
  }
  const message = `the spec gave the report a wrong value, at ${issue.path.join(".")}: ${issue.message}`;
  return { outcome: result.outcome === "failed" ? "failed" : "error", problem: { message } };
}
