import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { InputError } from "../../../base/errors.js";
import { withLock } from "../../../base/lock.js";
import { homePath } from "../../../base/paths.js";
import { shortHash } from "../../../base/text.js";
import { withScratch } from "../engine/scratch.js";
import { KubernetesVersion } from "../../../model/version.js";
import { withStoppedContainer, type ImageContext, type LocalImage } from "./store.js";
import { withThrowAwayNode } from "./throw-away.js";

export const CONTAINERD_CONFIG = "/etc/containerd/config.toml";

/** What a node image holds, whatever its name says. */
export interface ImageContents {
  version: KubernetesVersion;
  containerdConfig: string;
  /** The size of /var, which the engine copies for each node. Official images keep their preloaded images there. */
  varBytes: number;
}

type Stored = Omit<ImageContents, "version"> & { version: string };

/** Starts nothing, since the image may be anything. */
async function readVersion(context: ImageContext, image: LocalImage, purpose: string): Promise<string> {
  const text = await withStoppedContainer(context, image.id, purpose, (container) =>
    withScratch(async (scratch) => {
      await context.engine.tryDocker(["cp", `${container}:/kind/version`, join(scratch, "version")]);
      return readFile(join(scratch, "version"), "utf8").catch(() => "");
    }),
  );
  if (KubernetesVersion.parse(text)) return text.trim();
  throw new InputError(
    `${image.reference} is not a kind node image: it has no version in /kind/version`,
    "Name an image such as kindest/node:v1.34.3, or one from `nodeproof image build`.",
  );
}

async function inspect(context: ImageContext, image: LocalImage, purpose: string): Promise<Stored> {
  const version = await readVersion(context, image, purpose);
  return withThrowAwayNode(context, image.id, async ({ sh }) => ({
    version,
    containerdConfig: (await sh('cat "$1"', [CONTAINERD_CONFIG])).stdout,
    varBytes: (parseInt((await sh("du -sk /var")).stdout) || 0) * 1024,
  }));
}

/** Looks into an image once, and remembers the answer by the image's id. */
export async function contentsOf(context: ImageContext, image: LocalImage): Promise<ImageContents> {
  const purpose = `contents-${shortHash(image.id)}`;
  const file = homePath("images", `${purpose}.json`);
  const stored = await withLock(purpose, context.signal, async () => {
    const known = await readFile(file, "utf8").catch(() => undefined);
    if (known) return JSON.parse(known) as Stored;
    const found = await inspect(context, image, purpose);
    await mkdir(homePath("images"), { recursive: true });
    await writeFile(`${file}.draft`, JSON.stringify(found));
    await rename(`${file}.draft`, file);
    return found;
  });
  return { ...stored, version: KubernetesVersion.of(stored.version) };
}
