// A node's pulse: one line a second, from a shell that does nothing else. A late line shows that the node had to wait.

export const BEAT_SECONDS = 1;
const LOOKS = 2;

/** For bash, busybox and their like. `pause` is a command that takes the seconds to wait as its last argument. */
export function pulseScript(pause: string): string {
  return `
  cpus=$(grep -c '^cpu[0-9]' /proc/stat)
  while :; do
    queue=0; looks=0
    while [ $((looks += 1)) -le ${LOOKS} ]; do
      ${pause} ${BEAT_SECONDS / LOOKS} || [ $? -gt 128 ] || exit
      read -r _ _ _ tasks _ </proc/loadavg; queue=$((queue + \${tasks%/*} - 1))
    done
    read -r uptime _ </proc/uptime
    waited=; { read -r _ _ _ _ waited </proc/pressure/cpu; } 2>/dev/null
    echo "$uptime $cpus $queue \${waited#total=}"
  done`;
}

export interface Beat {
  /** By the node's own clock, which goes on while the node is paused. */
  uptime: number;
  cpus: number;
  /** The tasks of the whole host that were ready to run, for each CPU. */
  runQueue: number;
  /** For how many seconds since its boot some task of the host has waited for a CPU, where the kernel tells it. */
  waited?: number;
}

export function parseBeat(line: string): Beat | undefined {
  const [, uptime, cpus, queue, waited] = /^(\d+(?:\.\d+)?) ([1-9]\d*) (-?\d+) ?(\d+)?$/.exec(line.trim()) ?? [];
  if (uptime === undefined) return undefined;
  return {
    uptime: Number(uptime),
    cpus: Number(cpus),
    runQueue: Math.max(0, Number(queue)) / LOOKS / Number(cpus),
    waited: waited === undefined ? undefined : Number(waited) / 1e6,
  };
}
