import { lastLines, nonEmptyLines } from "../base/text.js";
import type { NodeShell } from "./node-shell.js";

const CRASH = /kubelet\.service: (Main|Control) process exited, code=(exited, status=[1-9]|dumped)/;
const FATAL =
  /^(F\d{4} |panic: |Error: |unknown flag|invalid argument)|"command failed"|Failed to (run kubelet|start ContainerManager|register CRI auth)/;

/** The line that explains why a kubelet ended, from its journal. */
export function lastFatalError(journal: string): string {
  const lines = nonEmptyLines(journal);
  const crashedAt = lines.findLastIndex((line) => CRASH.test(line));
  const before = crashedAt < 0 ? lines : lines.slice(0, crashedAt + 1);
  const fatalAt = before.findLastIndex((text) => FATAL.test(text));
  const at = fatalAt >= 0 ? fatalAt : before.findLastIndex((text) => /^E\d{4} /.test(text));
  // A value of several lines stands between < and >.
  const end = before[at]?.endsWith("=<")
    ? before.findIndex((text, index) => index > at && text.trim().startsWith(">"))
    : at;
  const line =
    at < 0
      ? undefined
      : before
          .slice(at, Math.max(at, end) + 1)
          .map((text) => text.trim())
          .join(" ");
  return (line?.replace(/^[EF]\d{4} [\d:.]+ +\d+ \S+\] /, "") ?? lastLines(before.join("\n"), 3)).slice(0, 2000);
}

export type Unit = "kubelet" | "containerd";

/**
 * runc freezes a new container for a moment, and is killed if the kubelet or the runtime goes away just then. On
 * cgroup v1 nothing can end what it leaves frozen, so the kubelet could never remove that pod, through no fault of its own.
 */
export const THAW_ORPHANS = `
  for state in $(grep -rLs --include=freezer.state THAWED /sys/fs/cgroup/freezer/); do
    if grep -qs '^runc:' "/proc/$(head -n 1 "\${state%/*}/cgroup.procs")/comm"; then echo THAWED >"$state"; fi
  done 2>/dev/null || true`;

/** Sends a signal to a unit's own process, and not to the shims that share its cgroup. Returns the moment, if it had one. */
export async function signalUnit(shell: NodeShell, unit: Unit, signal: "KILL" | "STOP" | "CONT"): Promise<string> {
  // A kubelet ends by itself when it starts without its runtime.
  const script = `pid=$(systemctl show --property=MainPID --value "$1")
    [ "$pid" != 0 ] || exit 0
    date +%s.%6N; kill -s "$2" "$pid" || [ ! -e "/proc/$pid" ]`;
  return shell.sh(script, unit, signal);
}

/** The kubelet as a systemd unit. A moment is the node's own clock, in seconds. */
export class KubeletService {
  private readonly shell: NodeShell;

  constructor(shell: NodeShell) {
    this.shell = shell;
  }

  now(): Promise<string> {
    return this.shell.sh("date +%s.%6N");
  }

  async stop(): Promise<void> {
    // A frozen kubelet would ignore the request.
    await this.shell.sh("systemctl kill --signal=CONT kubelet 2>/dev/null || true; systemctl stop kubelet");
  }

  /** Returns the moment of the start. */
  start(): Promise<string> {
    return this.shell.sh(`${THAW_ORPHANS}; date +%s.%6N; systemctl start kubelet`);
  }

  journal(since = "0", unit: Unit = "kubelet"): Promise<string> {
    return this.shell.sh('journalctl --unit="$2" --since="@$1" --output=cat --no-pager --lines=20000', since, unit);
  }

  async listensOn(socket: string): Promise<boolean> {
    return (await this.shell.sh("cat /proc/net/unix")).includes(socket);
  }

  commandLine(): Promise<string> {
    return this.shell.sh("tr '\\0' '\\n' </proc/$(systemctl show --property=MainPID --value kubelet)/cmdline");
  }

  /** Changes when the kubelet or the runtime ends, starts or is frozen, whoever did that. */
  processes(): Promise<string> {
    return this.shell.sh(`for pid in $(systemctl show --property=MainPID --value kubelet containerd); do
      echo "$pid $(grep -cs '^State:.T' "/proc/$pid/status")"
    done`);
  }

  /** The kubelet's last error, if it has crashed at least `times` times since the moment. */
  async crash(since: string, times: number): Promise<string | undefined> {
    const journal = await this.journal(since);
    const crashes = journal.split("\n").filter((line) => CRASH.test(line)).length;
    return crashes >= times ? lastFatalError(journal) : undefined;
  }
}
