import { closeSync, constants, openSync, readdirSync, readFileSync, readSync, writeSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { exec, startDaemon } from "../lib/base/exec.js";
import { poll } from "../lib/base/poll.js";
import { killGroup } from "../lib/base/process.js";

/** A copy of the data of a 64-bit little-endian process. What lies outside it reads as zero. */
export class Memory {
  constructor(private readonly regions: { start: number; bytes: Buffer }[]) {}

  bytes(address: number, length: number): Buffer {
    const region = this.regions.find(({ start, bytes }) => address >= start && address < start + bytes.length);
    return region?.bytes.subarray(address - region.start, address - region.start + length) ?? Buffer.alloc(0);
  }

  byte(address: number): number {
    return this.bytes(address, 1)[0] ?? 0;
  }

  word(address: number): number {
    const bytes = this.bytes(address, 8);
    return bytes.length === 8 ? bytes.readUInt32LE(0) + bytes.readUInt32LE(4) * 2 ** 32 : 0;
  }

  /** The short Go string whose pointer and length are at the address. */
  string(address: number): string | undefined {
    const length = this.word(address + 8);
    return length > 200 ? undefined : this.bytes(this.word(address), length).toString("latin1");
  }

  /** The aligned addresses that pass a quick test of the bytes that begin there. */
  *scan(test: (bytes: Buffer, offset: number) => boolean): Generator<number> {
    for (const { start, bytes } of this.regions) {
      for (let offset = 0; offset + 96 <= bytes.length; offset += 8) if (test(bytes, offset)) yield start + offset;
    }
  }

  *find(text: string): Generator<number> {
    for (const { start, bytes } of this.regions) {
      for (let at = bytes.indexOf(text); at >= 0; at = bytes.indexOf(text, at + 1)) yield start + at;
    }
  }
}

function copyMemory(pid: number): Memory {
  const file = openSync(`/proc/${pid}/mem`, "r");
  // Leaves out the kernel's own pages, such as [vvar], which cannot be read.
  const mappings = readFileSync(`/proc/${pid}/maps`, "utf8").matchAll(/^(\w{1,12})-(\w+) r(?!.*\[v).*$/gm);
  const regions = [...mappings].map(([, from = "", to = ""]) => {
    const start = parseInt(from, 16);
    const bytes = Buffer.alloc(parseInt(to, 16) - start);
    readSync(file, bytes, 0, bytes.length, start);
    return { start, bytes };
  });
  closeSync(file);
  return new Memory(regions);
}

function assertBlockedOnPipe(pid: number): void {
  const waits = readdirSync(`/proc/${pid}/task`).map((task) => readFileSync(`/proc/${pid}/task/${task}/wchan`, "utf8"));
  if (!waits.some((wait) => wait.includes("pipe_w"))) throw new Error(`process ${pid} never came to print its help`);
}

/**
 * The memory of a Go program at the moment it prints its help, which a full pipe holds it at. By then the loader has
 * relocated its type metadata and its packages have registered their feature gates, and it has done nothing else.
 */
export async function memoryAtHelp(binary: string): Promise<Memory> {
  const folder = await mkdtemp(join(tmpdir(), "nodeproof-facts-"));
  const fifo = join(folder, "help");
  await exec("mkfifo", [fifo]);
  const pipe = openSync(fifo, constants.O_RDWR | constants.O_NONBLOCK);
  writeSync(pipe, Buffer.alloc(2 ** 21));
  const pid = startDaemon(binary, ["--help"], fifo, { GOGC: "off" });
  try {
    await poll(() => assertBlockedOnPipe(pid), { patience: 30 });
    return copyMemory(pid);
  } finally {
    killGroup(pid);
    closeSync(pipe);
    await rm(folder, { recursive: true });
  }
}
