import { cp } from "node:fs/promises";
import { fixturePath } from "../../../base/paths.js";
import { shortHash } from "../../../base/text.js";
import { cachedImage, deriveImage, folderHash, type ImageContext, type LocalImage } from "./store.js";

const GUARD_LABEL = "nodeproof.metadata-guard";

export function guardHash(): Promise<string> {
  return folderHash(fixturePath("every-node"));
}

export async function stageGuard(root: string): Promise<string> {
  await cp(fixturePath("every-node"), root, { recursive: true });
  return `LABEL ${GUARD_LABEL}=${await guardHash()}`;
}

/**
 * The image to boot in place of this one: the same, with unit drop-ins that keep the kubelet from the cloud metadata
 * address and let pods have user namespaces. It is a layer and not a mount, because a mount of a local file is silently
 * empty on a remote engine.
 */
export async function guardedImage(context: ImageContext, image: LocalImage): Promise<string> {
  const hash = await guardHash();
  if (image.labels[GUARD_LABEL] === hash) return image.reference;
  const tag = `nodeproof/guarded:${shortHash([image.id, hash])}`;
  return cachedImage(context, tag, () =>
    deriveImage(context, { from: image.id, tag, stage: async (root) => [await stageGuard(root)] }),
  );
}
