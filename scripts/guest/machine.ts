// The guest, which is nothing but a Docker engine on a kernel of its own.
import { existsSync } from "node:fs";
import { mkdir, readFile, rename, rm, truncate, writeFile } from "node:fs/promises";
import { sharedController } from "../../lib/base/abort.js";
import { HostError, messageOf } from "../../lib/base/errors.js";
import { exec, type ExecOptions } from "../../lib/base/exec.js";
import { homePath } from "../../lib/base/paths.js";
import { poll } from "../../lib/base/poll.js";
import { lastLines, shortHash } from "../../lib/base/text.js";
import { searchPath } from "../../lib/providers/kind/engine/programs.js";
import { clusterPath, readRecords } from "../../lib/providers/kind/ownership.js";
import type { Disks } from "./disks.js";
import { Qemu, WEEK_SECONDS } from "./qemu.js";

/** Only in QEMU's own network. Clusters are recorded by this address, so it is none that a user's engine would have. */
const ENGINE = "127.0.2.15:2375";
const BOOT_SECONDS = 600;
const SWAP_BYTES = 2 ** 30;

export const ENGINE_ENV: Record<string, string | undefined> = {
  DOCKER_HOST: `tcp://${ENGINE}`,
  DOCKER_CONTEXT: undefined,
  DOCKER_TLS_VERIFY: undefined,
  DOCKER_CERT_PATH: undefined,
};

const KERNEL_OPTIONS = [
  "root=/dev/vda rw console=ttyS0 quiet loglevel=2 panic=1 net.ifnames=0 systemd.unit=engine.service",
  // Emulation makes these dear, and the guest runs nothing but nodeproof.
  "mitigations=off init_on_alloc=0 audit=0 tsc=reliable numa_balancing=disable nowatchdog",
  // QEMU translates a program anew for each address that it is loaded at, which triples the time of its start.
  "norandmaps",
  // The guest has no apparmor_parser, without which Docker would start only privileged containers.
  "apparmor=0",
].join(" ");

/** Two NUMA nodes of one core each. The files are in the machine's folder. */
function hardware({ kernel, initrd }: Disks, threads: number): string[] {
  return [
    ["-accel", "tcg,thread=multi", "-nodefaults", "-display", "none", "-no-reboot", "-serial", "file:console.log"],
    // QEMU offers threads only on Intel's processors, and is slow at the vector and string instructions of newer ones.
    ["-cpu", "Westmere", "-smp", `sockets=2,cores=1,threads=${threads}`, "-m", "6G"],
    ...[0, 1].flatMap((id) => [
      ["-object", `memory-backend-ram,id=memory${id},size=3G`, "-numa", `node,nodeid=${id},memdev=memory${id}`],
      ["-numa", `cpu,node-id=${id},socket-id=${id}`],
    ]),
    ...["system", "images", "swap"].map((file) => ["-drive", `file=${file},format=raw,if=virtio,cache=unsafe`]),
    // With restrict=on the guest can answer on forwarded ports, and can send nothing else.
    ["-netdev", `user,id=net,restrict=on,ipv6=off,hostfwd=tcp:${ENGINE}-:2375`],
    ["-device", "virtio-net-pci,netdev=net,romfile=", "-device", "virtio-rng-pci"],
    ["-kernel", kernel, "-initrd", initrd, "-append", KERNEL_OPTIONS],
  ].flat();
}

function machinePath(...parts: string[]): string {
  return homePath("guest", "machine", ...parts);
}

async function discardMachine(): Promise<void> {
  await rm(machinePath(), { recursive: true, force: true });
  for (const { name, engine } of await readRecords())
    if (engine === ENGINE_ENV.DOCKER_HOST) await rm(clusterPath(name), { recursive: true, force: true });
}

async function makeMachine({ system, images }: Disks, signal: AbortSignal): Promise<void> {
  await discardMachine();
  await mkdir(machinePath(), { recursive: true, mode: 0o700 });
  for (const [name, disk] of Object.entries({ system, images }))
    await exec("cp", ["--sparse=always", disk, machinePath(name)], { signal });
  await writeFile(machinePath("swap"), "");
  await truncate(machinePath("swap"), SWAP_BYTES);
}

function docker(qemu: Qemu, args: string[], options: ExecOptions): Promise<string> {
  return exec("nsenter", qemu.beside(["docker", ...args]), { ...options, env: { ...ENGINE_ENV, PATH: searchPath() } });
}

async function untilEngineAnswers(qemu: Qemu, signal: AbortSignal): Promise<void> {
  await qemu.ask("query-status");
  const ask = (): Promise<string> => docker(qemu, ["version"], { signal, patience: 5 });
  await poll(ask, { patience: BOOT_SECONDS, intervalMs: 1000, signal, isPending: () => !qemu.hasEnded });
}

/** Until the signal, forwards each port that a container publishes, such as that of an API server. */
async function forwardPorts(qemu: Qemu, signal: AbortSignal): Promise<void> {
  const forwarded = new Set<string>();
  const forwardNew = async (): Promise<void> => {
    const published = await docker(qemu, ["ps", "--format={{.Ports}}"], { signal });
    for (const [, port = ""] of published.matchAll(/:(\d+)->/g)) {
      if (forwarded.has(port)) continue;
      forwarded.add(port);
      await qemu.ask("human-monitor-command", { "command-line": `hostfwd_add net tcp:127.0.0.1:${port}-:${port}` });
    }
  };
  const warn = (error: unknown): void => {
    if (!signal.aborted) console.error(`the guest's ports are not forwarded: ${messageOf(error)}`);
  };
  const onOutput = (): void => void forwardNew().catch(warn);
  docker(qemu, ["events", "--filter=event=start"], { signal, patience: WEEK_SECONDS, onOutput }).catch(warn);
  await forwardNew();
}

/** The guest's clock stands still meanwhile, so its cluster notices nothing. */
async function suspend(qemu: Qemu, memory: string): Promise<void> {
  await qemu.ask("stop");
  await qemu.ask("migrate-set-parameters", { "max-bandwidth": 2 ** 40 });
  await qemu.ask("migrate", { uri: "exec:cat >draft" });
  const isOver = async (): Promise<string> => {
    const { status } = await qemu.ask<{ status: string }>("query-migrate");
    if (status !== "completed" && status !== "failed") throw new HostError(`saving the guest is still ${status}`);
    return status;
  };
  const status = await poll(isOver, { patience: BOOT_SECONDS, isPending: () => !qemu.hasEnded });
  if (status === "failed") throw new HostError("the guest could not be saved", `Free 6 GiB in ${homePath()}.`);
  await rename(machinePath("draft"), machinePath(memory));
  console.log(`saved the guest in ${machinePath()}, for the next run with --reuse`);
}

async function resume(qemu: Qemu, memory: string): Promise<void> {
  // The disks are about to change, and then no longer fit this memory.
  await rename(machinePath(memory), machinePath("loading"));
  await qemu.ask("migrate-incoming", { uri: "exec:cat loading" });
  const isLoaded = async (): Promise<void> => {
    const { status } = await qemu.ask<{ status: string }>("query-status");
    if (status === "inmigrate") throw new HostError("the guest is still being loaded");
  };
  await poll(isLoaded, { patience: BOOT_SECONDS, isPending: () => !qemu.hasEnded });
  await rm(machinePath("loading"));
  await qemu.ask("cont");
}

/** Runs the guest for as long as `use` runs. With `reuse` it is then saved, and a later call goes on from there. */
export async function withGuest<T>(
  disks: Disks,
  { smt, reuse }: { smt: boolean; reuse: boolean },
  signal: AbortSignal,
  use: (qemu: Qemu) => Promise<T>,
): Promise<T> {
  const args = hardware(disks, smt ? 2 : 1);
  const memory = `memory-${shortHash([args, disks, await exec("qemu-system-x86_64", ["--version"], { signal })])}`;
  const isSaved = reuse && existsSync(machinePath(memory));
  if (!isSaved) await makeMachine(disks, signal);
  console.log(isSaved ? "resuming the guest" : "booting the guest");
  const qemu = new Qemu([...args, ...(isSaved ? ["-incoming", "defer"] : [])], machinePath());
  const used = sharedController();
  try {
    if (isSaved) await resume(qemu, memory);
    await untilEngineAnswers(qemu, signal).catch(async (error: unknown) => {
      signal.throwIfAborted();
      const screen = await readFile(machinePath("console.log"), "utf8").catch(() => "");
      throw new HostError(`the guest did not boot: ${messageOf(error)}\n${lastLines(screen, 20)}`);
    });
    await forwardPorts(qemu, used.signal);
    const result = await use(qemu).finally(() => used.abort());
    if (reuse && !qemu.hasEnded) await suspend(qemu, memory);
    return result;
  } finally {
    used.abort();
    await qemu.quit();
    if (!existsSync(machinePath(memory))) await discardMachine();
  }
}
