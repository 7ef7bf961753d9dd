// Prints the figures of docs/performance.md. Arguments name the measures to take; the default is the quick ones.
import { parseArgs } from "node:util";
import { explain } from "../lib/base/errors.js";
import { boot, memory, pace, reuse } from "./bench/clusters.js";
import { scaling, startUp } from "./bench/local.js";
import type { Figure } from "./bench/timing.js";

const QUICK = ["start-up", "scaling", "boot", "reuse", "memory"];

async function main(): Promise<void> {
  const { positionals, values } = parseArgs({ allowPositionals: true, options: { grep: { type: "string" } } });
  const measures: Record<string, () => Promise<Figure[]>> = {
    "start-up": startUp,
    scaling,
    boot,
    reuse,
    memory,
    suites: () => pace("the suites on 1.34.3", ["--kubernetes", "1.34.3", "--grep", values.grep ?? "."]),
    dynamic: () => pace("DynamicKubeletConfig", ["--grep", values.grep ?? "DynamicKubeletConfig"]),
  };
  const chosen = (positionals.length > 0 ? positionals : QUICK).map((name) => {
    const measure = measures[name];
    if (!measure) throw new Error(`"${name}" is no measure. Choose from ${Object.keys(measures).join(", ")}.`);
    return measure;
  });
  console.log("| Measure | Figure |\n|---|---|");
  for (const measure of chosen) for (const figure of await measure()) console.log(`| ${figure.join(" | ")} |`);
}

await main().catch((error: unknown) => {
  console.error(explain(error));
  process.exitCode = 1;
});
