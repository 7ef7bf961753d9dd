// The entry point of a lane's process. Its arguments are the spec files.
import { config } from "chai";
import { explain, InputError, messageOf } from "../../base/errors.js";
import { loadSpecs, type LoadedSpec } from "./load.js";
import type { FromLane, ToLane } from "./protocol.js";
import type { Worker } from "./worker.js";

// By default chai cuts a value in a message to 40 characters, which hides what was seen.
config.truncateThreshold = 200;

function send(message: FromLane): void {
  if (process.connected) process.send?.(message);
}

function serve(specs: LoadedSpec[]): void {
  let worker: Worker | undefined;
  const handle = async (message: Exclude<ToLane, { type: "warm-up" }>): Promise<boolean> => {
    if (message.type === "job") {
      const { title } = message.job;
      const spec = specs.find((each) => each.title === title);
      if (!worker || (title !== undefined && !spec))
        throw new Error(`"${title}" was planned, but is not in its file now`);
      // On a host with much memory, V8 would let the scrapes of earlier specs grow to several times the live heap.
      globalThis.gc?.();
      return worker.run(message.job, spec);
    }
    const attached = await (await import("./worker.js")).Worker.attach(message.attachment, send);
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

process.on("disconnect", () => process.exit());

loadSpecs(process.argv.slice(2)).then(serve, (error: unknown) =>
  send({ type: "load-failed", message: messageOf(error), fix: error instanceof InputError ? error.fix : undefined }),
);
