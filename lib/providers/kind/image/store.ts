import { chmod, mkdir, readdir, readFile } from "node:fs/promises";
import { join, relative } from "node:path";
import { withLock } from "../../../base/lock.js";
import { nonEmptyLines, shortHash } from "../../../base/text.js";
import type { Engine } from "../engine/engine.js";
import { withScratch } from "../engine/scratch.js";

/** What every step of getting an image works with. */
export interface ImageContext {
  engine: Engine;
  signal: AbortSignal;
  say: (text: string) => void;
  warn?: (text: string) => void;
  /** The registry, and the path in it, that stands for Docker Hub. */
  mirror?: string;
}

export interface LocalImage {
  reference: string;
  id: string;
  /** The registry's digest where there is one, else the id. */
  digest: string;
  labels: Record<string, string>;
}

interface Inspection {
  Id: string;
  RepoDigests?: string[];
  Config: { Labels?: Record<string, string> | null };
}

export async function findImage({ engine, signal }: ImageContext, reference: string): Promise<LocalImage | undefined> {
  const found = await engine.tryDocker(["image", "inspect", "--format", "{{json .}}", "--", reference], { signal });
  if (found.exitCode !== 0) return undefined;
  const { Id, RepoDigests, Config } = JSON.parse(found.stdout) as Inspection;
  return { reference, id: Id, digest: RepoDigests?.[0]?.split("@")[1] ?? Id, labels: Config.Labels ?? {} };
}

export async function listTags({ engine, signal }: ImageContext, repository: string): Promise<string[]> {
  return nonEmptyLines(await engine.docker(["image", "ls", "--format", "{{.Tag}}", repository], { signal }));
}

/** Builds an image unless it exists. A build names its image last, so one that was cut short leaves none. */
export async function cachedImage(context: ImageContext, tag: string, build: () => Promise<unknown>): Promise<string> {
  if (await findImage(context, tag)) return tag;
  await withLock(`image-${shortHash(tag)}`, context.signal, async () => {
    if (!(await findImage(context, tag))) await build();
  });
  return tag;
}

/** Runs `use` on a container of the image that is never started. Call it under a lock for `purpose`. */
export async function withStoppedContainer<T>(
  { engine }: ImageContext,
  image: string,
  purpose: string,
  use: (container: string) => Promise<T>,
): Promise<T> {
  const container = `nodeproof-build-${shortHash(purpose)}`;
  const remove = (): Promise<unknown> => engine.tryDocker(["rm", "--force", "--volumes", container]);
  await remove();
  try {
    await engine.docker(["create", "--pull=never", "--name", container, image]);
    return await use(container);
  } finally {
    await remove();
  }
}

export interface Derivation {
  from: string;
  tag: string;
  /** Fills a folder with the files to lay over the image. */
  stage: (root: string) => Promise<string[]>;
}

/** Adds one layer to an image. `stage` returns the Dockerfile instructions to apply with it. */
export function deriveImage(context: ImageContext, { from, tag, stage }: Derivation): Promise<void> {
  const { engine, signal } = context;
  return withScratch(async (scratch) => {
    const root = join(scratch, "root");
    await mkdir(root);
    const changes = (await stage(root)).flatMap((instruction) => ["--change", instruction]);
    await chmod(root, 0o755);
    await withStoppedContainer(context, from, tag, async (container) => {
      await engine.docker(["cp", `${root}/.`, `${container}:/`], { signal });
      await engine.docker(["commit", ...changes, container, tag], { signal });
    });
  });
}

export async function folderHash(folder: string): Promise<string> {
  const entries = await readdir(folder, { recursive: true, withFileTypes: true });
  const files = entries.filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name));
  return shortHash(
    await Promise.all(files.sort().map(async (file) => [relative(folder, file), await readFile(file, "utf8")])),
  );
}
