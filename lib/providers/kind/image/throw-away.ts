import type { ExecOptions, ExecResult } from "../../../base/exec.js";
import type { ImageContext } from "./store.js";

/** The container ends and removes itself after this long, so that one which a killed run left needs no sweep. */
const LIFE_SECONDS = 300;
const GUARD = ["ip", "route", "replace", "unreachable", "169.254.0.0/16"];

export interface ThrowAwayNode {
  /** Runs a script, which reads `args` as $1, $2 and so on. */
  sh: (script: string, args?: string[], options?: Pick<ExecOptions, "input" | "patience">) => Promise<ExecResult>;
  /** Copies a local file in, with its mode. */
  copyIn: (localFile: string, path: string) => Promise<void>;
  copyOut: (path: string, localFile: string) => Promise<void>;
}

/** Lends an unprivileged container of a node image, with no network and the metadata guard, to ask its programs. */
export async function withThrowAwayNode<T>(
  { engine, signal }: ImageContext,
  image: string,
  use: (node: ThrowAwayNode) => Promise<T>,
): Promise<T> {
  const sealed = ["--network=none", "--cap-add=NET_ADMIN", "--env=AWS_EC2_METADATA_DISABLED=true"];
  const idle = ["--entrypoint=sleep", image, String(LIFE_SECONDS)];
  const container = await engine.docker(["run", "--detach", "--rm", "--pull=never", ...sealed, ...idle]);
  try {
    await engine.docker(["exec", container, ...GUARD], { signal });
    return await use({
      sh: (script, args = [], options = {}) =>
        engine.tryDocker(["exec", "--interactive", container, "sh", "-c", script, "sh", ...args], {
          ...options,
          signal,
        }),
      copyOut: async (path, localFile) =>
        void (await engine.docker(["cp", "--follow-link", `${container}:${path}`, localFile], { signal })),
      copyIn: async (localFile, path) =>
        void (await engine.docker(["cp", "--follow-link", localFile, `${container}:${path}`], { signal })),
    });
  } finally {
    await engine.tryDocker(["rm", "--force", "--volumes", container]);
  }
}
