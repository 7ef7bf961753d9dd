// The entry point of a lane's process. Its arguments are the spec files.
import { spawn } from "node:child_process";
import { config } from "chai";
import { explain, InputError, messageOf } from "../../base/errors.js";
import { onNewSecret } from "../../base/redact.js";
import { watchNodeAssert } from "../../sdk/waits/assertions.js";
import { loadSpecs, type LoadedSpec } from "./load.js";
import { LIFELINE, type FromLane, type ToLane } from "./protocol.js";
import type { Worker } from "./worker.js";

// By default chai cuts a value in a message to 40 characters, which hides what was seen.
config.truncateThreshold = 200;
// The spec's own frame is often below ten of chai's and the harness's.
Error.stackTraceLimit = 40;
watchNodeAssert();

// A spec that spins would never notice that the parent has gone. This shell does, and ends the whole process group.
spawn("/bin/sh", ["-c", "read -r _; kill -s KILL 0"], { stdio: [LIFELINE, "ignore", "ignore"] }).unref();

function send(message: FromLane): void {
  if (process.connected) process.send?.(message);
}

function serve(specs: LoadedSpec[]): void {
  let worker: Worker | undefined;
  const handle = async (message: Exclude<ToLane, { type: "warm-up" }>): Promise<boolean> => {
    if (message.type === "job") {
      const { title } = message.job;
      const spec = specs.find((each) => each.title === title);
      if (!worker) throw new Error("the lane has no node");
      if (title !== undefined && !spec) {
        const message = `no spec had this title when the files were loaded again\nFix: Keep random values and times out of titles.`;
        send({ type: "result", result: { outcome: "error", problem: { message } } });
        return false;
      }
      // On a host with much memory, V8 would let the scrapes of earlier specs grow to several times the live heap.
      globalThis.gc?.();
      return worker.run(message.job, spec);
    }
    const attached = await (await import("./worker.js")).Worker.attach(message.setup, send);
    process.on("uncaughtException", (error) => attached.chargeUncaught(error));
    process.on("unhandledRejection", (error) => attached.chargeUncaught(error));
    worker = attached;
    return false;
  };
  process.on("message", (message: ToLane) => {
    // A failure to load is reported on attaching.
    if (message.type === "warm-up") return void Promise.allSettled([import("./worker.js"), import("testcontainers")]);
    handle(message).then(
      (tainted) => send({ type: "idle", tainted }),
      (error: unknown) => send({ type: "broken", reason: explain(error) }),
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
