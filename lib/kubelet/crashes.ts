import { nonEmptyLines } from "../base/text.js";
import type { NodeShell } from "./node-shell.js";

const UNITS = { kubelet: "the kubelet", containerd: "the runtime" };
/** The name of the check that a crash fails, by what crashed. */
export const CRASH_CHECKS: Record<string, string> = Object.fromEntries(
  Object.values(UNITS).map((of) => [of, `${of} does not crash`]),
);
const TRACE_LINES = 30;

const TRACE =
  /^(panic: |fatal error: |SIG[A-Z]+: |unexpected fault address )|\bhttp2?: panic serving |Observed a panic/;
/** systemd's words for any end of a unit's process. */
const ENDED = /\.service: (Main process exited, code=(\w+), status=(\d+).*|Deactivated successfully|Succeeded)/;
const STOP_REQUEST = /^Stopping |on client request/;
/** The kubelet declines to start, as with a configuration that it refuses. Whoever started it learns that. */
const DECLINED = /"command failed"|failed to (run kubelet|start ContainerManager)|^(Error: |unknown flag)/i;
const NEW_DYNAMIC_CONFIG = /Kubelet (restarting to use|is about to restart)/;

export interface Crash {
  /** "the kubelet" or "the runtime". */
  of: string;
  /** The start of its trace, or how it ended and its last lines. */
  trace: string;
}

/** The ends that a spec asked for, besides those that went through systemd. */
export interface AskedFor {
  /** The spec has sent signals of its own. */
  signals: boolean;
  /** The starts of the kubelet, in order. One that was refused goes on failing until the next. */
  starts: { at: string; refused: boolean }[];
}

interface Line {
  at: number;
  bySystemd: boolean;
  text: string;
}

/** Splits one unit's journal into the lives of its processes. */
function livesIn(journal: string): Line[][] {
  const lives: Line[][] = [[]];
  for (const raw of nonEmptyLines(journal)) {
    const [, at = "0", writer = "", text = raw.trim()] = /^(\d+\.\d+) \S+ (\S+): ?(.*)$/.exec(raw) ?? [];
    const line = { at: Number(at), bySystemd: writer.startsWith("systemd["), text };
    if (line.bySystemd && /^Start(ing|ed) /.test(text)) lives.push([]);
    lives.at(-1)?.push(line);
  }
  return lives;
}

function crashOf(life: Line[], { signals }: AskedFor): string | undefined {
  const own = life.filter(({ bySystemd }) => !bySystemd).map(({ text }) => text);
  const systemds = life.filter(({ bySystemd }) => bySystemd).map(({ text }) => text);
  const traceAt = own.findIndex((text) => TRACE.test(text));
  if (traceAt >= 0) return own.slice(traceAt, traceAt + TRACE_LINES).join("\n");

  const [ending, , code = "exited", status = "0"] = systemds.map((text) => ENDED.exec(text)).find(Boolean) ?? [];
  const neverStarted = systemds[0]?.startsWith("Starting ");
  if (!ending || neverStarted || systemds.some((text) => STOP_REQUEST.test(text))) return undefined;
  const isClean = code === "exited" && status === "0";
  if (signals && (isClean || code === "killed")) return undefined;
  const excuse = isClean ? NEW_DYNAMIC_CONFIG : DECLINED;
  if (code === "exited" && own.some((text) => excuse.test(text))) return undefined;
  const how = code === "exited" ? `exited with ${status}` : `was ended by signal ${status}`;
  // A fatal error of an old kubelet comes before a dump of every goroutine.
  const fatalAt = own.findIndex((text) => /^F\d{4} /.test(text));
  const last = fatalAt >= 0 ? own.slice(fatalAt, fatalAt + TRACE_LINES) : own.slice(-5);
  return [`it ${how}, which nothing asked for`, ...last].join("\n");
}

/** The first Go trace, or exit that nothing asked for, in one unit's journal of the form `short-unix`. */
export function firstCrash(journal: string, asked: AskedFor): string | undefined {
  const wasRefused = ([first]: Line[]): boolean =>
    asked.starts.findLast(({ at }) => Number(at) <= (first?.at ?? 0))?.refused ?? false;
  return livesIn(journal)
    .filter((life) => !wasRefused(life))
    .map((life) => crashOf(life, asked))
    .find(Boolean);
}

/** A crash of the runtime or the kubelet since a moment. The runtime comes first: it can take the kubelet with it. */
export async function findCrash(shell: NodeShell, since: string, asked: AskedFor): Promise<Crash | undefined> {
  const script = `journalctl --sync || true
    for unit in containerd kubelet; do
      journalctl --unit=$unit --since="@$1" --output=short-unix --all --quiet --no-pager; printf '\\0'
    done`;
  const [ofRuntime = "", ofKubelet = ""] = (await shell.sh(script, since)).split("\0");
  const crashes = [
    { of: UNITS.containerd, trace: firstCrash(ofRuntime, { ...asked, starts: [] }) },
    { of: UNITS.kubelet, trace: firstCrash(ofKubelet, asked) },
  ];
  return crashes.find((crash): crash is Crash => crash.trace !== undefined);
}
