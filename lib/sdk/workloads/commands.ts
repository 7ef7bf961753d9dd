// Shell commands for the busybox image. They need no root, and write only where they are told to.

/** A command that writes a file of this size, a multiple of 64 KiB, through to the disk. */
export function writeBytes(path: string, bytes: number): string {
  return `dd if=/dev/zero of=${path} bs=64k count=${bytes / (64 * 1024)} conv=fsync 2>/dev/null`;
}

/** A command that logs this many bytes, in lines so long that the runtime's prefixes add under 1%. */
export function logBytes(bytes: number): string {
  return `head -c ${bytes} /dev/zero | tr '\\0' x | fold -w 8000; echo`;
}

/** Makes a command let go of an exec's streams, of which a shell keeps copies while it runs a redirected builtin. */
function detached(command: string): string {
  return `(exec </dev/null >/dev/null 2>&1; ${command})`;
}

/** A command that takes this much anonymous memory, and prints it. From Linux 6.12, reclaim can drop pages of zeros. */
export function fillMemory(bytes: number): string {
  return `dd if=/dev/urandom iflag=fullblock bs=${bytes} count=1`;
}

/** A command that leaves a process behind which holds this much anonymous memory: dd's buffer, stuck in a full pipe. */
export function holdMemory(bytes: number): string {
  return `${detached(`${fillMemory(bytes)} | sleep 2147483647`)} &`;
}

/** A command that leaves this many processes behind. */
export function holdProcesses(count: number): string {
  return detached(`for i in $(seq ${count}); do sleep 600 & done`);
}

/** A command for a short script whose log is read. On a busy node, containerd loses the output of one that exits at once. */
export const OUTLIVE_START = "sleep 1";

/** A command that waits until a file exists. */
export function awaitFile(path: string): string {
  return `until [ -e ${path} ]; do sleep 0.1; done`;
}

/** A command that waits until an idle container has run its first script, and so has set its traps. */
export const AWAIT_IDLE: string = awaitFile("/proc/1/fd/9");

/** A command that makes an idle container exit. */
export const END_IDLE: string = `${AWAIT_IDLE}; kill 1`;
