import { existsSync, readFileSync } from "node:fs";
import { mkdir, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { HostError } from "../../../base/errors.js";
import { pace } from "../../../base/pace.js";
import { exec, startDaemon, tryExec, type ExecOptions } from "../../../base/exec.js";
import { withLock } from "../../../base/lock.js";
import { homePath } from "../../../base/paths.js";
import { poll } from "../../../base/poll.js";
import { identify, isAlive, killGroup, readIdentity, type ProcessIdentity } from "../../../base/process.js";
import { lastLines, shortHash } from "../../../base/text.js";
import { isLinuxRoot, searchPath } from "./programs.js";

const LOCK = "engine";
const SEAL = ["--iptables=false", "--ip-forward=false", "--ip-masq=false", "--dns=127.0.0.1", "--ip=127.0.0.1"];
/** dockerd itself is on the host's network. Go uses a proxy for everything but loopback, and nothing listens on port 0. */
const LOOPBACK_ONLY = ["--http-proxy=http://127.0.0.1:0", "--https-proxy=http://127.0.0.1:0", "--no-proxy=localhost"];

// Under /run, because a socket's path must be short.
function runPath(...parts: string[]): string {
  return join("/run/nodeproof", shortHash(homePath(), 8), ...parts);
}

export function privateEngineHost(): string {
  return `unix://${runPath("docker.sock")}`;
}

function clientOptions(): ExecOptions {
  return { env: { DOCKER_HOST: privateEngineHost(), PATH: searchPath() }, patience: 20 };
}

function hostForwardsPackets(): boolean {
  return ["ipv4/ip_forward", "ipv6/conf/all/forwarding"]
    .map((name) => `/proc/sys/net/${name}`)
    .some((file) => existsSync(file) && readFileSync(file, "utf8").trim() !== "0");
}

async function livingProcess(file: string): Promise<ProcessIdentity | undefined> {
  const identity = await readIdentity(file);
  return identity && isAlive(identity) ? identity : undefined;
}

function assertCanStart(): void {
  if (!isLinuxRoot()) {
    throw new HostError("no Docker engine was found", "Start Docker, or set DOCKER_HOST to an engine that runs.");
  }
  if (!existsSync(homePath("bin", "dockerd"))) {
    throw new HostError(
      "no Docker engine was found",
      "Run `nodeproof setup` to install a private one, or start Docker.",
    );
  }
  if (hostForwardsPackets()) {
    throw new HostError(
      "no Docker engine was found, and a private one cannot be sealed on a host that forwards IP packets",
      "Install and start Docker, or turn IP forwarding off.",
    );
  }
}

async function launch(): Promise<ProcessIdentity> {
  await mkdir(homePath("engine"), { recursive: true });
  await writeFile(runPath("daemon.json"), "{}");
  await rm(runPath("docker.pid"), { force: true });
  const args = [
    `--host=${privateEngineHost()}`,
    `--config-file=${runPath("daemon.json")}`,
    `--data-root=${homePath("engine", "data")}`,
    `--exec-root=${runPath("exec")}`,
    `--pidfile=${runPath("docker.pid")}`,
    `--userland-proxy-path=${homePath("bin", "docker-proxy")}`,
    "--bridge=none",
    ...SEAL,
    ...LOOPBACK_ONLY,
  ];
  const log = homePath("engine", "dockerd.log");
  const daemon = identify(startDaemon(homePath("bin", "dockerd"), args, log, { PATH: searchPath() }));
  await writeFile(runPath("daemon-process.json"), JSON.stringify(daemon));
  return daemon;
}

async function ensureRunning(): Promise<void> {
  // dockerd mounts its data folder on itself and leaves this note to undo that. After a kill, its successor drops the note.
  const unmountNote = runPath("exec", "unmount-on-shutdown");
  const mustUnmount = existsSync(unmountNote);
  const daemon = (await livingProcess(runPath("daemon-process.json"))) ?? (await launch());
  try {
    await poll(() => exec("docker", ["version"], clientOptions()), {
      patience: pace.unhurried(60),
      isPending: () => isAlive(daemon),
    });
  } catch {
    killGroup(daemon.pid);
    const log = homePath("engine", "dockerd.log");
    throw new HostError(
      `the private Docker engine did not start:\n${lastLines(await readFile(log, "utf8"), 4)}`,
      `See ${log}, or start a Docker engine of your own.`,
    );
  }
  if (mustUnmount) await writeFile(unmountNote, "");
}

async function stopIfIdle(): Promise<void> {
  for (const user of await readdir(runPath("users"))) {
    if (await livingProcess(runPath("users", user))) return;
    await rm(runPath("users", user));
  }
  const daemon = await livingProcess(runPath("daemon-process.json"));
  if (!daemon) return;
  // A cluster that was kept needs its engine.
  if ((await tryExec("docker", ["ps", "--quiet"], clientOptions())).stdout !== "") return;
  // The networks' bridges would outlive the engine.
  await tryExec("docker", ["network", "prune", "--force"], clientOptions());
  process.kill(daemon.pid, "SIGTERM");
  const assertStopped = (): void => {
    if (isAlive(daemon)) throw new HostError("the private Docker engine is still running");
  };
  await poll(assertStopped, { patience: pace.unhurried(15), intervalMs: 100 }).catch(() => killGroup(daemon.pid));
}

/** Starts the sealed engine, or joins it. The function returned leaves it, and the last to leave stops it. */
export async function joinPrivateEngine(signal?: AbortSignal): Promise<() => Promise<void>> {
  assertCanStart();
  const membership = runPath("users", randomUUID());
  await withLock(LOCK, signal, async () => {
    await mkdir(runPath("users"), { recursive: true, mode: 0o700 });
    await ensureRunning();
    await writeFile(membership, JSON.stringify(identify()));
  });
  return () =>
    withLock(LOCK, undefined, async () => {
      await rm(membership, { force: true });
      await stopIfIdle();
    });
}

/** Starts the engine again if it has died, since only it can remove its containers. */
export async function revivePrivateEngine(): Promise<void> {
  if (!(await hasPrivateEngine())) await withLock(LOCK, undefined, ensureRunning);
}

export async function hasPrivateEngine(): Promise<boolean> {
  return isLinuxRoot() && (await livingProcess(runPath("daemon-process.json"))) !== undefined;
}
