// A fleet on a mock API server, which forbids the specs' pods. What is left of a run is the harness's own work.
import { join } from "node:path";
import { withScratch } from "../../lib/providers/kind/engine/scratch.js";
import { clusterHandler, refuse, serve, type Handler } from "../../test/support/mock-api-server.js";
import { nodeproof } from "../run-cli.js";
import { against, residentMiB, type Figure } from "./timing.js";

const [FEW, MANY] = [20, 200];
const NO_ANSWER = 3;
const SAMPLE_MS = 250;

interface Peaks {
  /** Of all its processes together. */
  mib: number;
  processes: number;
  sockets: number;
}

type Measure = Peaks & { seconds: number; requests: number };

function measure(count: number, args: string[], intercept?: Handler): Promise<Measure> {
  return withScratch(async (folder) => {
    const usual = clusterHandler(Array.from({ length: count }, (_, index) => ({ name: `node-${index}` })));
    const sockets = new Set<object>();
    const peaks: Peaks = { mib: 0, processes: 0, sockets: 0 };
    let requests = 0;
    const { kubeconfig, close } = await serve(folder, (url, response, request) => {
      const { socket } = request;
      if (!sockets.has(socket)) socket.once("close", () => sockets.delete(socket));
      peaks.sockets = Math.max(peaks.sockets, sockets.add(socket).size);
      requests++;
      return intercept?.(url, response, request) || usual(url, response, request);
    });
    let timer: NodeJS.Timeout | undefined;
    const sample = (pid: number): void => {
      const sizes = residentMiB(pid);
      const mib = sizes.reduce((sum, size) => sum + size, 0);
      Object.assign(peaks, { mib: Math.max(peaks.mib, mib), processes: Math.max(peaks.processes, sizes.length) });
    };
    const began = performance.now();
    const { exitCode, stdout, stderr } = await nodeproof(
      ["run", "--kubeconfig", kubeconfig, "--nodes", "all", "--report-dir", join(folder, "report"), ...args],
      { onStart: (pid) => (timer = setInterval(sample, SAMPLE_MS, pid)) },
    ).finally(() => (clearInterval(timer), close()));
    if (exitCode !== NO_ANSWER || /^(error|failed) /m.test(stdout))
      throw new Error(`the run on ${count} nodes did not only skip its specs:\n${stdout.slice(-2000)}${stderr}`);
    return { ...peaks, requests, seconds: (performance.now() - began) / 1000 };
  });
}

function compared(what: string, many: Measure, few: Measure): Figure[] {
  const mib = `${many.mib.toFixed(0)} MiB against ${few.mib.toFixed(0)} MiB: ${(many.mib / few.mib).toFixed(2)} times`;
  return [
    [`${what} on ${MANY} nodes of a mock API server, against ${FEW}`, against(many.seconds, few.seconds)],
    ["the memory of all its processes", mib],
  ];
}

export async function fleet(): Promise<Figure[]> {
  const some = ["--grep", "^Hooks for an app container"];
  const [few, many] = [await measure(FEW, some), await measure(MANY, some)];
  const both = (figure: (each: Measure) => number): string => [many, few].map(figure).map(Math.round).join(" against ");
  return [
    ...compared("a selection of specs", many, few),
    ["its most processes", both(({ processes }) => processes)],
    ["its most sockets", both(({ sockets }) => sockets)],
    ["its requests a second", both(({ requests, seconds }) => requests / seconds)],
  ];
}

/** Without a namespace no spec begins, which leaves the plan and the reports of every spec on every node. */
export async function fleetReports(): Promise<Figure[]> {
  const forbid: Handler = (_url, response, { method }) => method === "POST" && (refuse(response, 403, "no"), true);
  const few = await measure(FEW, [], forbid);
  return compared("planning and reporting all specs", await measure(MANY, [], forbid), few);
}
