import { existsSync } from "node:fs";
import { join } from "node:path";
import { HostError } from "../base/errors.js";
import { tryExec } from "../base/exec.js";
import { lastLines } from "../base/text.js";
import { privateEngineHost } from "./private-engine.js";
import { findProgram, searchPath } from "./programs.js";

export type EngineEnv = Record<string, string> & { DOCKER_HOST: string };

interface DockerContext {
  Name: string;
  Endpoints: { docker: { Host: string } };
  TLSMaterial?: { docker?: string[] };
  Storage: { TLSPath: string };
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
  const options = { signal, env: { PATH: searchPath() }, timeoutMs: 20_000 };
  const inspected = await tryExec("docker", ["context", "inspect", "--format", "{{json .}}"], options);
  if (inspected.exitCode !== 0) {
    throw new HostError(
      `the Docker context cannot be read: ${lastLines(inspected.stderr, 1)}`,
      "Choose one that `docker context ls` shows, or set DOCKER_HOST.",
    );
  }
  const context = JSON.parse(inspected.stdout) as DockerContext;
  const host = context.Endpoints.docker.Host;
  const chosen = Boolean(process.env.DOCKER_HOST) || context.Name !== "default";
  if (!chosen && !existsSync(host.replace("unix://", ""))) return undefined;

  const answer = await tryExec("docker", ["version", "--format", "{{.Server.Version}}"], options);
  if (answer.exitCode !== 0) {
    throw new HostError(
      `the Docker engine at ${host} does not answer: ${lastLines(answer.stderr, 1)}`,
      "Start it and check your access with `docker version`, or point DOCKER_HOST at another.",
    );
  }
  if (!context.TLSMaterial?.docker?.length) return { DOCKER_HOST: host };
  return { DOCKER_HOST: host, DOCKER_TLS_VERIFY: "1", DOCKER_CERT_PATH: join(context.Storage.TLSPath, "docker") };
}
