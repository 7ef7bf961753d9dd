import { readFileSync } from "node:fs";
import { fixturePath } from "../../base/paths.js";

export const DURATIONS_FILE = fixturePath("durations.json");

let durations: Record<string, number> | undefined;

/** How long a built-in spec took when `npm run durations` last wrote that down. */
export function measuredFor(id: string): { estimate?: number } {
  durations ??= JSON.parse(readFileSync(DURATIONS_FILE, "utf8")) as Record<string, number>;
  return { estimate: durations[id] };
}
