// Prints the figures of docs/performance.md. Arguments name the measures to take; the default is the quick ones.
import { explain } from "../lib/base/errors.js";
import { boot, conformance, memory, reuse } from "./bench/clusters.js";
import { scaling, startUp } from "./bench/local.js";
import { dynamicConfig, fourSuites, releasedSpecs, wholeRun } from "./bench/released.js";
import type { Figure } from "./bench/timing.js";

const QUICK = ["start-up", "scaling", "boot", "reuse", "memory"];

async function main(): Promise<void> {
  const names = process.argv.slice(2);
  const measures: Record<string, () => Promise<Figure[]>> = {
    "start-up": startUp,
    scaling,
    boot,
    reuse,
    memory,
    conformance,
    "four-suites": fourSuites,
    "released-specs": releasedSpecs,
    "whole-run": wholeRun,
    dynamic: dynamicConfig,
  };
  const chosen = (names.length > 0 ? names : QUICK).map((name) => {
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
