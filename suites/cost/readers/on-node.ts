// What the kernel tells of the kubelet's process and of its node.
import { present, type TestNode } from "nodeproof";
import { KiB } from "../../support/units.js";
import { tallyOf, type Tally } from "./tally.js";

const IN_PROC = 'cd "/proc/$(systemctl show --property MainPID --value kubelet)"';

/** A descriptor or a cgroup may go while it is listed, which is no error. */
const DESCRIPTORS = `${IN_PROC}
  awk 'FNR > 1 { print "TCP", $10 }' net/tcp*
  awk 'FNR > 1 { print "UDP", $10 }' net/udp*
  awk 'FNR > 1 { print "Unix", $7 }' net/unix
  find fd -type l -printf 'open %l\\n' 2>/dev/null || :
  echo watches $(cat fdinfo/* 2>/dev/null | grep -c ^inotify)`;
const CGROUPS = "find /sys/fs/cgroup -type d -path '*kubepods*' 2>/dev/null || :";

/** The path with a `*` for whatever differs from pod to pod. */
export function kindOfPath(path: string): string {
  return path
    .replace(/[\da-f]{8}([-_][\da-f]{4}){3}[-_][\da-f]{12}|[\da-f]{32,}/g, "*")
    .replace(/(?<=\/log\/pods\/)[^/]+|(?<=\/volumes\/[^/]+\/)[^/]+|(?<=\/volume-subpaths\/).+/g, "*")
    .replace(/\d{2,}|(?<=\/)\d\b/g, "*");
}

function linesOf(text: string): string[] {
  return text.split("\n").filter(Boolean);
}

export function descriptorsIn(text: string): Tally {
  const rows = linesOf(text).map((line) => line.split(/ (.*)/) as [tag: string, rest: string]);
  const sockets = new Map(rows.map(([protocol, inode]) => [`socket:[${inode}]`, `${protocol} socket`]));
  return tallyOf(
    rows.flatMap(([tag, rest]) => {
      if (tag === "watches") return { name: "inotify watch", amount: Number(rest) };
      if (tag !== "open") return [];
      return { name: sockets.get(rest) ?? kindOfPath(rest.replace(/:\[\d+\]$/, "")), example: rest };
    }),
  );
}

/** The kubelet's open files and sockets, and what it watches by inotify. */
export async function descriptors(node: TestNode): Promise<Tally> {
  return descriptorsIn(await node.sh(DESCRIPTORS));
}

export async function mounts(node: TestNode): Promise<Tally> {
  const paths = linesOf(await node.sh("cut -d ' ' -f 5 /proc/1/mountinfo"));
  return tallyOf(paths.map((path) => ({ name: kindOfPath(path), example: path })));
}

/** Those of pods. On cgroup v1, each counts once in each hierarchy. */
export async function cgroups(node: TestNode): Promise<Tally> {
  const paths = linesOf(await node.sh(CGROUPS));
  return tallyOf(paths.map((path) => ({ name: kindOfPath(path.split("/").at(-1)!), example: path })));
}

/** The CPU time that the kubelet has used, with that of the programs that it ran, and its resident memory. */
export async function usage(node: TestNode): Promise<{ cpuSeconds: number; residentBytes: number }> {
  const text = await node.sh(`${IN_PROC}; getconf CLK_TCK; cat stat status`);
  const [ticksASecond, stat = ""] = text.split("\n");
  // The user and system times of the process, and then of its children.
  const ticks = stat
    .replace(/^.*\) /, "")
    .split(" ")
    .slice(11, 15);
  return {
    cpuSeconds: ticks.reduce((sum, each) => sum + Number(each), 0) / Number(ticksASecond),
    residentBytes: KiB * Number(present(/^VmRSS:\s*(\d+) kB/m.exec(text)?.[1], "the kubelet's VmRSS")),
  };
}
