import type { Cost, Estimate, Unit } from "../../model/cost.js";

/** Three digits, and every whole one. */
function rounded(value: number): string {
  const digits = Math.abs(value) < 1000 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 };
  return value.toLocaleString("en", digits);
}

export function amountOf(value: number, unit: Unit): string {
  const size = Math.abs(value);
  if (unit === "count") return rounded(value);
  if (unit === "seconds") return size < 1 ? `${rounded(1000 * value)} ms` : `${rounded(value)} s`;
  return size < 2 ** 20 ? `${rounded(value / 2 ** 10)} KiB` : `${rounded(value / 2 ** 20)} MiB`;
}

/** The mean of one side's rounds. */
export function usualOf(cost: Cost, side: "baseline" | "candidate"): string {
  return amountOf(cost[side].reduce((sum, value) => sum + value, 0) / cost[side].length, cost.unit);
}

export function describeRatio({ value, low, high }: Estimate): [ratio: string, spread: string] {
  const [from, to] = [low, high].map((end) => (end < 100 ? end.toFixed(2) : rounded(end)));
  return [`${value.toFixed(2)}×`, `${from} to ${to}`];
}

export function describeCauses({ causes = [], unit }: Cost): string[] {
  return causes.map(({ name, by }) => `${name} ${by > 0 ? "+" : ""}${amountOf(by, unit)}`);
}

export function describeCost(cost: Cost): string {
  const [ratio, spread] = cost.ratio ? describeRatio(cost.ratio) : [];
  const causes = describeCauses(cost);
  return [
    `${cost.change} from ${usualOf(cost, "baseline")} to ${usualOf(cost, "candidate")}`,
    ratio && ` (${ratio}, with a spread of ${spread})`,
    ` in ${cost.baseline.length} rounds of each side`,
    causes.length > 0 && `: ${causes.join(", ")}`,
  ]
    .filter(Boolean)
    .join("");
}
