import { once } from "node:events";
import { HostError } from "../../base/errors.js";
import { lastLines } from "../../base/text.js";
import type { TestNode } from "../handles/test-node.js";
import { eventually } from "../waits/waits.js";

/** The program is killed when a line or the end of the input arrives, so it cannot outlive a spec whose process dies. */
const RUN = `
  socket=$1; log=$2; shift 2
  mkdir -p "$(dirname "$socket")"
  { setsid "$@" </dev/null >>"$log" 2>&1 & echo $! >"$log.pid"; wait $!; echo $? >"$log.exit"; } >/dev/null 2>&1 &
  read -r line
  kill -KILL "-$(cat "$log.pid")" 2>/dev/null; wait`;

const STATE = `if [ -e "$2.exit" ]; then echo "exited with $(cat "$2.exit")"; elif [ -S "$1" ]; then echo serves; fi`;

/** Runs a driver's program on the node until it serves its socket, and gives what kills it. */
export async function runProgram(
  node: TestNode,
  { command, socket, log }: { command: string[]; socket: string; log: string },
): Promise<() => Promise<void>> {
  await node.sh('[ ! -S "$1" ] || rm "$1"; rm -f "$2.exit"', socket, log);
  const pipe = await node.pipe(["sh", "-c", RUN, "sh", socket, log, ...command]);
  const closed = once(
    pipe.resume().on("end", () => pipe.destroy()),
    "close",
  ).catch(() => undefined);
  const kill = async (): Promise<void> => {
    if (pipe.writable) pipe.write("\n");
    await closed;
  };
  node.defer(kill);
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
