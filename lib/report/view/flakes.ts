import { groupBy } from "../../base/objects.js";
import type { Entry } from "./view.js";

export interface FlakeRate {
  title: string;
  column: string;
  /** The runs in which the spec was not skipped. */
  runs: number;
  /** Those in which it failed, erred or needed a retry, although it can pass. */
  flakes: number;
}

/** A spec that never passed is broken, not flaky, so its flakes are 0. */
export function flakeRate(entries: Entry[]): Pick<FlakeRate, "runs" | "flakes"> {
  const outcomes = entries.map(({ result }) => result.outcome).filter((outcome) => outcome !== "skipped");
  const canPass = outcomes.includes("passed") || outcomes.includes("flaky");
  return { runs: outcomes.length, flakes: canPass ? outcomes.filter((outcome) => outcome !== "passed").length : 0 };
}

/** The rate of each spec that ran more than once on one kubelet, highest first. */
export function flakeRates(entries: Entry[]): FlakeRate[] {
  const specs = entries.filter(({ result }) => result.kind === "spec");
  return [...groupBy(specs, ({ column, result }) => `${column}\n${result.id}`).values()]
    .map((group) => ({ title: group[0]!.result.title, column: group[0]!.column, ...flakeRate(group) }))
    .filter(({ runs }) => runs > 1)
    .sort((a, b) => b.flakes / b.runs - a.flakes / a.runs);
}

export function describeRate({ runs, flakes }: Pick<FlakeRate, "runs" | "flakes">): string {
  return `${Math.round((100 * flakes) / runs)}% (${flakes} of ${runs})`;
}

export function flakeSummary(rates: FlakeRate[]): string {
  return `${rates.filter(({ flakes }) => flakes > 0).length} of the ${rates.length} specs that ran more than once flaked.`;
}
