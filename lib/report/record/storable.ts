// A spec is free to hand over what its types forbid, such as NaN for a number. The reader of results.json would refuse it.
import type { z } from "zod";
import type { RunEvent } from "../../model/events.js";
import { caseSchema, hostSchema, targetSchema } from "../../model/results.js";
import { bounded, boundedText } from "./bounded.js";

const partialTarget = targetSchema.partial().required({ id: true });

/** Replaces each field that the schema refuses by its stand-in, or leaves it out, and warns of that. */
function mend<T extends object>(schema: z.ZodType<T>, value: T, standIns: Partial<T>, owner: string): [T, RunEvent[]] {
  const parsed = schema.safeParse(value);
  if (parsed.success) return [parsed.data, []];
  const faults = new Map(parsed.error.issues.map((issue) => [issue.path[0] as keyof T, issue]));
  const replaced = Object.fromEntries([...faults.keys()].map((field) => [field, standIns[field]]));
  const warnings = [...faults].map(([field, { path, message }]): RunEvent => {
    const text = `the report leaves out the ${String(field)} of ${owner}: ${path.join(".")}: ${message}`;
    return { type: "notice", notice: { level: "warning", text } };
  });
  return [{ ...value, ...replaced }, warnings];
}

/** The event as it can be stored, followed by a warning for each part that was left out. */
export function storable(event: RunEvent): RunEvent[] {
  switch (event.type) {
    case "case-finished": {
      const standIns = { outcome: "error", seconds: 0, problem: { message: "its cause cannot be stored" } } as const;
      const [result, warnings] = mend(caseSchema, event.result, standIns, `"${event.result.title}"`);
      return [{ ...event, result: bounded(result) }, ...warnings];
    }
    case "run-started":
      return [{ ...event, planned: event.planned.map((planned) => bounded(planned)) }];
    case "notice":
      return [{ ...event, notice: { ...event.notice, text: boundedText(event.notice.text) } }];
    case "target-updated": {
      const [target, warnings] = mend(partialTarget, event.target, { version: event.target.id }, event.target.id);
      return [{ ...event, target }, ...warnings];
    }
    case "host-known": {
      const [host, warnings] = mend(hostSchema, event.host, { cpus: 0, engine: "unknown" }, "the host");
      return hostSchema.safeParse(host).success ? [{ ...event, host }, ...warnings] : warnings;
    }
    default:
      return [event];
  }
}
