// Prints the figures of docs/performance.md. Arguments name the measures to take; the default is the quick ones.
// With --against DIR, the selections of specs are also run with the built checkout in that folder.
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { explain } from "../lib/base/errors.js";
import { boot, conformance, memory, reuse } from "./bench/clusters.js";
import { fleet, fleetReports } from "./bench/fleet.js";
import { scaling, startUp } from "./bench/local.js";
import { nights } from "./bench/nights.js";
import { selection } from "./bench/selections.js";
import type { Figure } from "./bench/timing.js";

const QUICK = ["start-up", "scaling", "boot", "reuse", "memory"];

async function main(): Promise<void> {
  const { positionals: names, values } = parseArgs({
    allowPositionals: true,
    options: { against: { type: "string" } },
  });
  const peer = values.against && join(resolve(values.against), "dist/lib/cli/main.js");
  const measures: Record<string, () => Promise<Figure[]>> = {
    "start-up": startUp,
    scaling,
    nights,
    fleet,
    "fleet-reports": fleetReports,
    boot,
    reuse,
    memory,
    conformance,
    smoke: () => selection("`--label Smoke`", ["--label", "Smoke"], "1.34", peer),
    "four-suites": () =>
      selection(
        "Containers, Hooks, Devices and ImagePull",
        ["--grep", "^(Containers|Hooks|Devices|ImagePull) "],
        "1.34",
        peer,
      ),
    "whole-run": () => selection("a default run", [], "1.34,1.21", peer),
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
