import { useNode, type TestNode } from "nodeproof";
import { fillAndEmpty, FULL_NODE, totalIn, type Figure } from "./full-node.js";
import { PROFILING } from "./readers/go-runtime.js";
import { seriesOf } from "./readers/tally.js";
import { newSources } from "./workloads.js";

type Side = "baseline" | "candidate";

/** Each side goes first as often as last, so that a load which rises or falls favours neither. */
const ORDER: Side[] = [
  "baseline",
  "candidate",
  "candidate",
  "baseline",
  "candidate",
  "baseline",
  "baseline",
  "candidate",
];

function record(node: TestNode, rounds: Figure[][]): void {
  for (const [index, { name, unit, resolution, dependsOnLoad }] of rounds[0]!.entries()) {
    const readings = rounds.map((figures) => figures[index]!.value);
    const totals = readings.map(totalIn);
    // A part that was always the same explains no change.
    const varying = seriesOf(readings.filter((value) => typeof value !== "number")).filter(
      ({ values }) => new Set(values).size > 1,
    );
    for (const side of new Set(ORDER)) {
      const own = (values: number[]): number[] => values.filter((_, round) => ORDER[round] === side);
      const parts = varying.map((part) => ({ name: part.name, values: own(part.values) }));
      node.measure({ name, unit, resolution, dependsOnLoad, side, values: own(totals), parts });
    }
  }
}

describe("Cost", () => {
  const node = useNode({
    ...PROFILING,
    kubelet: { ...PROFILING.kubelet, ...FULL_NODE },
    sides: true,
    labels: ["Slow"],
    estimate: 150,
    timeout: 1200,
  });

  it("of a full node is measured on each side in turn", async () => {
    const sources = await newSources(node);
    const rounds: Figure[][] = [];
    for (const side of ORDER) {
      await node.kubelet.replace(node.sides[side], { keepState: false });
      rounds.push(await fillAndEmpty(node, sources));
    }
    record(node, rounds);
  });
});
