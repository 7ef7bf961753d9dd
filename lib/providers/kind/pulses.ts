import { createInterface } from "node:readline";
import { untilBooted } from "../../kubelet/patience.js";
import type { Pulses } from "../life.js";
import { pulseScript } from "../pulse.js";
import type { Engine } from "./engine/engine.js";
import { connectEngine } from "./engine/testcontainers.js";
import { NodeContainer } from "./node/node-container.js";

/** bash waits on its input, which costs no process, and ends with the connection. */
const PULSE = ["bash", "-c", pulseScript("read -r -t")];

export function kindPulses(engine: Engine): Pulses {
  return {
    isDirect: true,
    async *of(node, signal): AsyncGenerator<string> {
      const shell = new NodeContainer(await connectEngine(engine.env), node, signal);
      // On cgroup v2 an earlier shell would be in systemd's way.
      await untilBooted(shell);
      yield* createInterface({ input: await shell.pipe(PULSE) });
    },
  };
}
