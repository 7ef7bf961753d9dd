import { readdir } from "node:fs/promises";
import { completeKindConfig } from "../../lib/providers/kind/kind-config.js";
import { kindCreate } from "../../lib/providers/kind/kind.js";
import { claimCluster, removeCluster } from "../../lib/providers/kind/ownership.js";
import { withEngine } from "../../lib/providers/kind/engine/engine.js";
import { resolveNodeImage } from "../../lib/providers/kind/image/node-image.js";
import { homePath, packageRoot } from "../../lib/base/paths.js";
import { nodeproof } from "../run-cli.js";
import { against, medianSeconds, secondsOf, timedRun, VERSION, type Figure, type TimedRun } from "./timing.js";

const QUICK = ["--kubernetes", VERSION, "--grep", "kubelet_node_name names its own node"];
const { signal } = new AbortController();

function untilFirstSpec({ run, began }: TimedRun): number {
  const starts = run.cases.flatMap(({ lane, startedAt }) => (lane && startedAt ? Date.parse(startedAt) : []));
  return (Math.min(...starts) - began) / 1000;
}

/** The engine is held throughout, so that neither side pays for its start. */
export function boot(): Promise<Figure[]> {
  return withEngine(signal, async (engine) => {
    const context = { engine, signal, say: console.error };
    const facts = await engine.facts();
    const image = await resolveNodeImage(context, { version: VERSION, source: "auto" });
    const config = completeKindConfig({ nodes: [{ role: "control-plane" }, { role: "worker" }] }, image, facts);
    const { name } = await claimCluster(engine);
    const create = async (): Promise<void> => {
      const { exitCode, stderr } = await kindCreate(context, name, config, { patience: 600, onOutput: undefined });
      if (exitCode !== 0) throw new Error(stderr);
    };
    const bare = await secondsOf(create).finally(() => removeCluster(engine, name));
    const ours = untilFirstSpec(await timedRun([...QUICK, "--lanes", "1"]));
    return [["start to first spec, against a bare `kind create cluster`, one worker", against(ours, bare)]];
  });
}

export async function conformance(): Promise<Figure[]> {
  const label = await timedRun(["--kubernetes", VERSION, "--label", "NodeConformance"]);
  const specs = label.run.cases.filter(({ kind, startedAt }) => kind === "spec" && startedAt);
  const secondsUntilEnded = (cases: typeof specs): number => {
    const end = Math.max(...cases.map(({ startedAt = "", seconds }) => Date.parse(startedAt) + seconds * 1000));
    return (end - label.began) / 1000 - untilFirstSpec(label);
  };
  const quick = specs.filter(({ labels }) => !labels?.includes("Slow"));
  const spec = ["--kubernetes", VERSION, "--spec", "scripts/bench/bare-pods.spec.ts"];
  const { run } = await timedRun(spec, { cwd: packageRoot, env: { PODS: String(specs.length) } });
  const bare = Number(/^took (.*) s$/m.exec(run.cases.flatMap(({ notes = [] }) => notes).join("\n"))?.[1]);
  const name = `\`--label NodeConformance\` without the boot, against ${specs.length} bare pods`;
  return [
    [name, against(secondsUntilEnded(specs), bare)],
    [`the same, until the ${quick.length} specs that are not Slow have ended`, against(secondsUntilEnded(quick), bare)],
  ];
}

export async function reuse(): Promise<Figure[]> {
  const clusters = (): Promise<string[]> => readdir(homePath("clusters")).catch(() => []);
  const others = await clusters();
  try {
    const cold = await timedRun([...QUICK, "--reuse"]);
    const again = await medianSeconds(3, () => timedRun([...QUICK, "--reuse"]));
    return [["one quick spec again with `--reuse`, against a cold start", against(again, cold.seconds)]];
  } finally {
    for (const name of await clusters()) if (!others.includes(name)) await nodeproof(["clean", name]);
  }
}

export async function memory(): Promise<Figure[]> {
  const selection = [
    "--kubernetes",
    VERSION,
    "--grep",
    "has no counter that falls|lists no series twice after|has every field of the node",
  ];
  const { largestMiB: largest } = await timedRun([...selection, "--repeat", "10", "--lanes", "3"]);
  const peakOf = (quarter: number): string =>
    Math.max(...largest.slice((quarter * largest.length) / 4, ((quarter + 1) * largest.length) / 4)).toFixed(0);
  return [["the largest process in each quarter of a `--repeat 10`", `${[0, 1, 2, 3].map(peakOf).join(", ")} MiB`]];
}
