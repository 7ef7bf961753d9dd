import { hostname, release } from "node:os";
import { exec, ExecError, tryExec, type ExecOptions, type ExecResult } from "../../../base/exec.js";
import { joinPrivateEngine, privateEngineHost, revivePrivateEngine } from "./private-engine.js";
import { searchPath } from "./programs.js";
import { findUserEngine, type EngineEnv } from "./user-engine.js";

export interface EngineFacts {
  version: string;
  cgroupVersion: 1 | 2;
  cpus: number;
  memoryBytes: number;
  /** In Go's terms, such as amd64. */
  architecture: string;
  /** Present for a rootless engine: whether it may limit memory, processes and CPU shares, as kind requires. */
  rootless?: { isDelegated: boolean };
  /** Where it keeps images and volumes, if that is on this machine. */
  localFolder?: string;
}

interface DockerInfo {
  ServerVersion: string;
  CgroupVersion?: string;
  NCPU: number;
  MemTotal: number;
  Architecture: string;
  Name: string;
  KernelVersion: string;
  DockerRootDir: string;
  SecurityOptions?: string[] | null;
  CgroupDriver?: string;
  MemoryLimit?: boolean;
  PidsLimit?: boolean;
  CPUShares?: boolean;
}

const ARCHITECTURES: Record<string, string> = { x86_64: "amd64", aarch64: "arm64" };

// The docker command exits with 1 whatever went wrong, so only its words tell these apart.

/** Whether a docker command got no answer from the engine. */
export function isEngineSilent(error: unknown): boolean {
  return error instanceof ExecError && (error.result.timedOut || error.result.stderr.includes("Cannot connect"));
}

/** Whether a docker command that kills containers waited in vain for their end. */
export function isKillStuck(error: unknown): boolean {
  return (
    error instanceof ExecError &&
    (error.result.timedOut || error.result.stderr.includes("did not receive an exit event"))
  );
}

/** The Docker engine of a run, resolved once. */
export class Engine {
  /** What kind, testcontainers and the docker command need to reach this engine. */
  readonly env: EngineEnv;
  /** Whether this is nodeproof's private engine, which reaches no registry but one on loopback. */
  readonly sealed: boolean;

  constructor(env: EngineEnv) {
    this.env = { ...env, PATH: searchPath() };
    this.sealed = env.DOCKER_HOST === privateEngineHost();
  }

  docker(args: string[], options: ExecOptions = {}): Promise<string> {
    return exec("docker", args, { ...options, env: this.env });
  }

  tryDocker(args: string[], options: ExecOptions = {}): Promise<ExecResult> {
    return tryExec("docker", args, { ...options, env: this.env });
  }

  /** A user's engine is never started or stopped. */
  async revive(): Promise<void> {
    if (this.sealed) await revivePrivateEngine();
  }

  async facts(signal?: AbortSignal): Promise<EngineFacts> {
    const answer = await this.docker(["info", "--format", "{{json .}}"], { signal, patience: 30 });
    const info = JSON.parse(answer) as DockerInfo;
    const isRootless = info.SecurityOptions?.some((option) => option.split(",").includes("name=rootless"));
    const isDelegated =
      info.CgroupDriver !== "none" && [info.MemoryLimit, info.PidsLimit, info.CPUShares].every(Boolean);
    const isLocal = info.Name === hostname() && info.KernelVersion === release();
    return {
      version: info.ServerVersion,
      cgroupVersion: info.CgroupVersion === "2" ? 2 : 1,
      cpus: info.NCPU,
      memoryBytes: info.MemTotal,
      architecture: ARCHITECTURES[info.Architecture] ?? info.Architecture,
      rootless: isRootless ? { isDelegated } : undefined,
      localFolder: isLocal ? info.DockerRootDir : undefined,
    };
  }
}

/** Lends the user's engine or, where there is none, the private sealed one. */
export async function withEngine<T>(signal: AbortSignal | undefined, use: (engine: Engine) => Promise<T>): Promise<T> {
  const usersOwn = await findUserEngine(signal);
  if (usersOwn) return use(new Engine(usersOwn));
  const leave = await joinPrivateEngine(signal);
  try {
    return await use(new Engine({ DOCKER_HOST: privateEngineHost() }));
  } finally {
    await leave();
  }
}
