import { statfs } from "node:fs/promises";
import type { Engine, EngineFacts } from "./engine.js";

/**
 * The free bytes where the engine keeps its containers. An engine in a virtual machine or on another host is asked
 * through a container of `image`, so without an image that it already has, there is no answer.
 */
export async function freeEngineBytes(
  engine: Engine,
  { localFolder }: EngineFacts,
  image: string | undefined,
  signal: AbortSignal,
): Promise<number | undefined> {
  const local = localFolder === undefined ? undefined : await statfs(localFolder).catch(() => undefined);
  if (local) return local.bavail * local.bsize;
  if (image === undefined) return undefined;
  const run = ["run", "--rm", "--pull=never", "--network=none", "--entrypoint=df", image, "-Pk", "/"];
  const { stdout } = await engine.tryDocker(run, { signal, patience: 60 });
  const kibibytes = /(\d+)\s+\d+%/.exec(stdout)?.[1];
  return kibibytes === undefined ? undefined : Number(kibibytes) * 1024;
}
