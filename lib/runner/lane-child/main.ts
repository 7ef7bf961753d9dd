// The entry point of a process that runs specs. Its arguments are the spec files.
import { spawn } from "node:child_process";
import { config } from "chai";
import { explain, InputError, messageOf } from "../../base/errors.js";
import { pace } from "../../base/pace.js";
import { onNewSecret } from "../../base/redact.js";
import type { ClusterAddress } from "../../providers/open.js";
import { loadSpecs, type LoadedSpec } from "./load.js";
import { LIFELINE, type FromProcess, type Job, type LaneSetup, type ToProcess } from "./protocol.js";
import type { Worker } from "./worker.js";

const COLLECT_MS = 10_000;

// By default chai cuts a value in a message to 40 characters, which hides what was seen.
config.truncateThreshold = 200;
// The spec's own frame is often below ten of chai's and the harness's.
Error.stackTraceLimit = 40;

// A spec that spins would never notice that the parent has gone. This shell does, and ends the whole process group.
spawn("/bin/sh", ["-c", "read -r _; kill -s KILL 0"], { stdio: [LIFELINE, "ignore", "ignore"] }).unref();

function send(message: FromProcess): void {
  if (process.connected) process.send?.(message);
}

async function warmUp(provider: ClusterAddress["provider"]): Promise<void> {
  const [{ loadClient }] = await Promise.all([import("../../kube/connection.js"), import("./worker.js")]);
  await Promise.all([loadClient(), provider === "kind" && import("testcontainers")]);
}

function serve(specs: LoadedSpec[]): void {
  const workers = new Map<number, Promise<Worker>>();
  let collectedAt = 0;
  const attach = async (lane: number, setup: LaneSetup): Promise<Worker> =>
    (await import("./worker.js")).Worker.attach(setup, (message) => send({ ...message, lane }));
  const run = async (lane: number, job: Job): Promise<boolean> => {
    const { task } = job;
    const spec = task.type === "spec" ? specs.find(({ title }) => title === task.title) : undefined;
    if (task.type === "spec" && !spec) {
      const message = `no spec had this title when the files were loaded again\nFix: Keep random values and times out of titles.`;
      send({ lane, type: "result", result: { outcome: "error", problem: { message } } });
      return false;
    }
    // On a host with much memory, V8 would let the scrapes of earlier specs grow to several times the live heap.
    if (Date.now() - collectedAt > COLLECT_MS) [, collectedAt] = [globalThis.gc?.(), Date.now()];
    return (await workers.get(lane)!).run(job, spec);
  };
  process.on("message", (message: ToProcess) => {
    // A failure to load is reported on attaching.
    if (message.type === "warm-up") {
      pace.settings = message.pace;
      return void warmUp(message.provider).catch(() => undefined);
    }
    const { lane } = message;
    if (message.type === "detach") {
      workers.get(lane)?.then(
        (worker) => worker.close(),
        () => undefined,
      );
      return void workers.delete(lane);
    }
    if (message.type === "stalled")
      return void workers.get(lane)?.then(
        (worker) => worker.lose(message.seconds),
        () => undefined,
      );
    if (message.type === "attach") workers.set(lane, attach(lane, message.setup));
    (message.type === "job" ? run(lane, message.job) : workers.get(lane)!.then(() => false)).then(
      (tainted) => send({ lane, type: "idle", tainted }),
      (error: unknown) => send({ lane, type: "broken", reason: explain(error) }),
    );
  });
  send({
    type: "loaded",
    specs: specs.map(({ suite, title, file, requirements }) => ({ suite, title, file, requirements })),
  });
}

onNewSecret((value) => send({ type: "secret", value }));
process.on("disconnect", () => process.exit());

loadSpecs(process.argv.slice(2)).then(serve, (error: unknown) =>
  send({ type: "load-failed", message: messageOf(error), fix: error instanceof InputError ? error.fix : undefined }),
);
