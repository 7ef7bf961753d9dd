// Serves stand-ins for the official images from a registry on loopback, until it is interrupted.
import { once } from "node:events";
import { runCommand } from "../lib/cli/exit.js";
import { withEngine } from "../lib/providers/kind/engine/engine.js";
import { withMirror } from "../test/support/mirror.js";

await runCommand((signal) =>
  withEngine(signal, (engine) =>
    withMirror({ engine, signal, say: console.log }, async (host) => {
      console.log(`npm start -- --image-source registry --image-registry ${host}`);
      if (!signal.aborted) await once(signal, "abort");
      return "ok" as const;
    }),
  ),
);
