import { Writable } from "node:stream";
import { verifyNodes } from "../../lib/commands/verify/existing/execute.js";
import { nodesHandler, serve } from "../../test/support/mock-api-server.js";
import { withScratch } from "../../lib/providers/kind/engine/scratch.js";
import { parsePrometheus } from "../../lib/parse/prometheus.js";
import { writeReports } from "../../lib/report/store/folder.js";
import { readResults } from "../../lib/report/store/stored.js";
import { viewOf } from "../../lib/report/view/view.js";
import { exec } from "../../lib/base/exec.js";
import { packageRoot } from "../../lib/base/paths.js";
import { nodeproof } from "../run-cli.js";
import { against, medianSeconds, type Figure } from "./timing.js";

const ROUNDS = 5;

export async function startUp(): Promise<Figure[]> {
  const figures: Figure[] = [];
  const bare = await medianSeconds(ROUNDS, () => exec(process.execPath, ["-e", ""]));
  for (const argument of ["--help", "list"]) {
    const seconds = await medianSeconds(ROUNDS, () => nodeproof([argument]));
    figures.push([`\`${argument}\`, against Node with an empty program`, against(seconds, bare)]);
  }
  return figures;
}

function scrapeOf(bytes: number): string {
  const line = (index: number): string =>
    `family_${Math.floor(index / 1000)}{id="/kubepods/${String(index).padStart(64, "0")}",pod="pod"} 12.5 1700000000000\n`;
  return Array.from({ length: Math.ceil(bytes / line(0).length) }, (_, index) => line(index)).join("");
}

function parsing(bytes: number): Promise<number> {
  const text = scrapeOf(bytes);
  return medianSeconds(ROUNDS, () => parsePrometheus(text).duplicates);
}

/** The results are copies of a real run's. */
async function reporting(count: number): Promise<number> {
  const stored = await readResults(`${packageRoot}/test/fixtures/results-v1`);
  const runs = stored.runs.map((run) => {
    const copies = Array.from({ length: Math.ceil(count / run.cases.length) }, (_, round) =>
      run.cases.map((result) => ({ ...result, id: `${result.id}-${round}`, title: `${result.title} ${round}` })),
    );
    return { ...run, cases: copies.flat().slice(0, count) };
  });
  return withScratch((folder) => medianSeconds(ROUNDS, () => writeReports(folder, viewOf({ ...stored, runs }))));
}

/** In this process, so that the start of the process flatters nothing. */
function verifying(count: number): Promise<number> {
  return withScratch(async (folder) => {
    const nodes = Array.from({ length: count }, (_, index) => ({
      name: `node-${index}`,
      config: { maxPods: 110 + (index % 3) },
    }));
    const { kubeconfig, close } = await serve(folder, nodesHandler(nodes));
    const request = {
      existing: { kubeconfig: { file: kubeconfig } },
      reportFolder: `${folder}/report`,
      args: [],
    };
    const output = new Writable({ write: (_chunk, _encoding, done) => done() });
    return medianSeconds(ROUNDS, () => verifyNodes({ ...request, output }, new AbortController().signal)).finally(
      close,
    );
  });
}

export async function scaling(): Promise<Figure[]> {
  return [
    ["parsing a scrape of 20 MB, against 2 MB", against(await parsing(20e6), await parsing(2e6))],
    ["reporting 5,000 results, against 500", against(await reporting(5000), await reporting(500))],
    [
      "`verify --kubeconfig` on 1,000 nodes of a mock API server, against 100",
      against(await verifying(1000), await verifying(100)),
    ],
  ];
}
