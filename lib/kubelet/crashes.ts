import { nonEmptyLines } from "../base/text.js";
import { steady } from "../base/volatile.js";
import type { FailedCheck } from "../model/results.js";
import type { NodeShell } from "./node-shell.js";
import type { Unit } from "./service.js";

const UNITS = { kubelet: "the kubelet", containerd: "the runtime" };
const TRACE_LINES = 30;
const SIGKILL = "9";

const TRACE =
  /^(panic: |fatal error: |SIG[A-Z]+: |unexpected fault address |WARNING: DATA RACE)|\bhttp2?: panic serving |Observed a panic/;
/** A frame of a Go trace, other than those of Go itself and of the handlers that catch a panic. */
const OWN_FRAME = /^\s*((?![\w./-]*\/runtime\.)[\w-]+\.[\w./-]+\/[\w./*()[\]-]+)\([^()]*\)$/;
/** systemd's words for any end of a unit's process. */
const ENDED = /\.service: (Main process exited, code=(\w+), status=(\d+).*|Deactivated successfully|Succeeded)/;
const STOP_REQUEST = /^Stopping /;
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
  /** The units to which it has declared that it sends signals of its own. */
  signals: Unit[];
  /** Each of its calls of `kill()`, which excuses that one end. */
  kills: { unit: Unit; at: string }[];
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

/** The line in which systemd tells that a life has ended. */
function endOf(life: Line[]): Line | undefined {
  return life.find(({ bySystemd, text }) => bySystemd && ENDED.test(text));
}

/** Whether systemd was told to end it. A stop that comes after its end excuses nothing. */
function wasStopped(life: Line[]): boolean {
  const end = endOf(life);
  const before = end ? life.slice(0, life.indexOf(end)) : life;
  return before.some(({ bySystemd, text }) => bySystemd && STOP_REQUEST.test(text));
}

function crashOf(life: Line[], asked: { signals: boolean; kill: boolean }): string | undefined {
  const own = life.filter(({ bySystemd }) => !bySystemd).map(({ text }) => text);
  const traceAt = own.findIndex((text) => TRACE.test(text));
  if (traceAt >= 0) return own.slice(traceAt, traceAt + TRACE_LINES).join("\n");

  const [ending, , code = "exited", status = "0"] = ENDED.exec(endOf(life)?.text ?? "") ?? [];
  const neverStarted = life.find(({ bySystemd }) => bySystemd)?.text.startsWith("Starting ") && code === "exited";
  if (!ending || neverStarted || wasStopped(life)) return undefined;
  const isClean = code === "exited" && status === "0";
  if (asked.signals && (isClean || code === "killed")) return undefined;
  if (asked.kill && code === "killed" && status === SIGKILL) return undefined;
  const excuse = isClean ? NEW_DYNAMIC_CONFIG : DECLINED;
  if (code === "exited" && own.some((text) => excuse.test(text))) return undefined;
  const how = code === "exited" ? `exited with ${status}` : `was ended by signal ${status}`;
  // A fatal error of an old kubelet comes before a dump of every goroutine.
  const fatalAt = own.findIndex((text) => /^F\d{4} /.test(text));
  const last = fatalAt >= 0 ? own.slice(fatalAt, fatalAt + TRACE_LINES) : own.slice(-5);
  return [`it ${how}, which nothing asked for`, ...last].join("\n");
}

/** The first Go trace, or exit that nothing asked for, in one unit's journal of the form `short-unix`. */
export function firstCrash(journal: string, unit: Unit, { signals, kills, starts }: AskedFor): string | undefined {
  const wasRefused = ([first]: Line[]): boolean =>
    unit === "kubelet" && (starts.findLast(({ at }) => Number(at) <= (first?.at ?? 0))?.refused ?? false);
  const lives = livesIn(journal);
  const killed = kills
    .filter((kill) => kill.unit === unit)
    .map(({ at }) => lives.find((life) => (endOf(life)?.at ?? 0) >= Number(at)));
  return lives
    .filter((life) => !wasRefused(life))
    .map((life) => crashOf(life, { signals: signals.includes(unit), kill: killed.includes(life) }))
    .find(Boolean);
}

/** The check that a crash fails. Its value is the first line and the function at fault, which a second crash repeats. */
export function checkOfCrash({ of, trace }: Crash): FailedCheck {
  const [first = "", ...rest] = trace.split("\n");
  const place = rest.map((line) => OWN_FRAME.exec(line)?.[1]).find(Boolean);
  const words = steady(first.replace(/^[EF]\d{4} .*?\] /, "")).slice(0, 200);
  return { name: `${of} does not crash`, observed: place ? `${words}, in ${place}` : words };
}

export function isCrash({ name }: FailedCheck): boolean {
  return Object.values(UNITS).some((of) => name === checkOfCrash({ of, trace: "" }).name);
}

/**
 * Prints each unit's journal since a moment. Go reports a race only once and carries on, so it also prints the first
 * report of the running kubelet that no earlier look has seen, such as one from its start or from between two specs.
 */
const READ_JOURNALS = `journalctl --sync || true
  for unit in containerd kubelet; do
    journalctl --unit=$unit --since="@$1" --output=short-unix --all --quiet --no-pager; printf '\\0'
  done
  id=$(systemctl show --property=InvocationID --value kubelet)
  [ -z "$id" ] || journalctl "_SYSTEMD_INVOCATION_ID=$id" --cursor-file="/run/nodeproof-read-$id" --output=cat --all |
    grep -a -A ${TRACE_LINES} '^WARNING: DATA RACE' || true`;

/** What became of the runtime and the kubelet since a moment. */
export async function readEndings(
  shell: NodeShell,
  since: string,
  asked: AskedFor,
): Promise<{ crash?: Crash; stopped?: string }> {
  const [containerd = "", kubelet = "", races = ""] = (await shell.sh(READ_JOURNALS, since)).split("\0");
  const journals = { containerd, kubelet };
  // The runtime comes first: it can take the kubelet with it.
  const units = ["containerd", "kubelet"] as const;
  const crashes = [
    ...units.map((unit) => ({ of: UNITS[unit], trace: firstCrash(journals[unit], unit, asked) })),
    { of: UNITS.kubelet, trace: nonEmptyLines(races).slice(0, TRACE_LINES).join("\n") },
  ];
  const stopped = units.find((unit) => livesIn(journals[unit]).some(wasStopped));
  return { crash: crashes.find((crash): crash is Crash => Boolean(crash.trace)), stopped: stopped && UNITS[stopped] };
}
