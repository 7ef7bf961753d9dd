import { once } from "node:events";
import { HostError } from "../../base/errors.js";
import { lastLines } from "../../base/text.js";
import type { TestNode } from "../handles/test-node.js";
import { eventually } from "../waits/waits.js";

const RUN = `
  socket=$1; log=$2; shift 2
  mkdir -p "$(dirname "$socket")"
  { setsid "$@" </dev/null >>"$log" 2>&1 & echo $! >"$log.pid"; wait $!; echo $? >"$log.exit"; } >/dev/null 2>&1 &
  read -r line
  kill -KILL "-$(cat "$log.pid")" 2>/dev/null; wait`;

const STATE = `if [ -e "$2.exit" ]; then echo "exited with $(cat "$2.exit")"; elif [ -S "$1" ]; then echo serves; fi`;

/**
 * Starts a script that waits for a line and then cleans up. It gets that line from the function that this gives, or after
 * the spec, and its input ends if the spec's process dies.
 */
export async function runTethered(node: TestNode, script: string, ...args: string[]): Promise<() => Promise<void>> {
  const pipe = await node.pipe(["sh", "-c", script, "sh", ...args]);
  pipe.resume().on("end", () => pipe.destroy());
  const closed = once(pipe, "close").catch(() => undefined);
  const end = async (): Promise<void> => {
    if (pipe.writable) pipe.write("\n");
    await closed;
  };
  node.defer(end);
  return end;
}

/** Runs a driver's program on the node until it serves its socket, and gives what kills it. */
export async function runProgram(
  node: TestNode,
  { command, socket, log }: { command: string[]; socket: string; log: string },
): Promise<() => Promise<void>> {
  await node.sh('[ ! -S "$1" ] || rm "$1"; rm -f "$2.exit"', socket, log);
  const kill = await runTethered(node, RUN, socket, log, ...command);
  // A driver that does not start is no failure of the kubelet.
  const state = await eventually(
    `the driver serves ${socket}`,
    async () => (await node.sh(STATE, socket, log)) || false,
  ).catch((error: Error) => (error.name === "DeadlineError" ? "has not made it" : Promise.reject(error)));
  if (state === "serves") return kill;
  throw new HostError(
    `${command[0]} was to serve ${socket} on ${node.name}, and ${state}: ${lastLines(await node.readFile(log), 10)}`,
    "Give a command that runs on the node, stays in the foreground, and listens at that socket.",
  );
}
