import { existsSync } from "node:fs";
import { join } from "node:path";
import { HostError } from "../../../base/errors.js";
import { tryExec, type ExecResult } from "../../../base/exec.js";
import { lastLines } from "../../../base/text.js";
import { privateEngineHost } from "./private-engine.js";
import { findProgram, searchPath } from "./programs.js";

export type EngineEnv = Record<string, string> & { DOCKER_HOST: string };

interface DockerContext {
  Name: string;
  Endpoints: { docker: { Host: string } };
  TLSMaterial?: { docker?: string[] };
  Storage: { TLSPath: string };
}

function unsupported(what: string): HostError {
  return new HostError(`${what}, and nodeproof works only with Docker: install that, or point DOCKER_HOST at it`);
}

function readContext({ exitCode, stdout, stderr }: ExecResult): DockerContext {
  try {
    const [context] = JSON.parse(stdout) as DockerContext[];
    if (exitCode === 0 && typeof context?.Endpoints.docker.Host === "string") return context;
  } catch {
    // Whatever it printed is quoted below.
  }
  throw new HostError(
    `the Docker context cannot be read: ${lastLines(stderr, 1) || `it is ${stdout.replace(/\s+/g, " ").slice(0, 80)}`}`,
    "Choose one that `docker context ls` shows, or set DOCKER_HOST. Podman is not supported.",
  );
}

/**
 * The engine that the user's own docker command would talk to, as variables that kind and testcontainers both obey.
 * Undefined when the user has none. One that is chosen but silent is an error: another must not take its place.
 */
export async function findUserEngine(signal?: AbortSignal): Promise<EngineEnv | undefined> {
  if (process.env.DOCKER_HOST === privateEngineHost()) return undefined;
  if (!findProgram("docker")) {
    if (!process.env.DOCKER_HOST) return undefined;
    throw new HostError(
      "DOCKER_HOST is set, but there is no docker command",
      "Install the Docker client; kind needs it.",
    );
  }
  const docker = (...args: string[]): Promise<ExecResult> =>
    tryExec("docker", args, { signal, env: { PATH: searchPath() }, patience: 20 });
  const [client, inspected] = await Promise.all([docker("--version"), docker("context", "inspect")]);
  // Podman and nerdctl can both be installed under this name, and kind tells them from Docker in the same way.
  if (client.exitCode === 0 && !client.stdout.startsWith("Docker version"))
    throw unsupported(`the docker command is ${lastLines(client.stdout, 1)}`);
  const context = readContext(inspected);
  const host = context.Endpoints.docker.Host;
  if (host.startsWith("ssh://")) {
    throw new HostError(
      `the engine at ${host} is reached over SSH, which is not supported: run nodeproof on that machine`,
    );
  }
  const chosen = Boolean(process.env.DOCKER_HOST) || context.Name !== "default";
  if (!chosen && !existsSync(host.replace("unix://", ""))) return undefined;

  const answer = await docker("version", "--format", "{{json .Server}}");
  if (answer.exitCode !== 0) {
    throw new HostError(
      `the Docker engine at ${host} does not answer: ${lastLines(answer.stderr, 1)}`,
      "Start it and check your access with `docker version`, or point DOCKER_HOST at another.",
    );
  }
  if (answer.stdout.includes('"Podman Engine"')) throw unsupported(`the engine at ${host} is Podman`);
  if (!context.TLSMaterial?.docker?.length) return { DOCKER_HOST: host };
  return { DOCKER_HOST: host, DOCKER_TLS_VERIFY: "1", DOCKER_CERT_PATH: join(context.Storage.TLSPath, "docker") };
}
