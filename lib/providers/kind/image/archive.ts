import { createHash } from "node:crypto";
import { createReadStream, createWriteStream } from "node:fs";
import { stat } from "node:fs/promises";
import { pipeline } from "node:stream/promises";
import { pack } from "tar-stream";
import { exec } from "../../../base/exec.js";
import { sha256 } from "../../../base/text.js";

export interface ImageDescription {
  names: string[];
  architecture: string;
  /** Uncompressed tar files, lowest first. */
  layers: string[];
  command?: string[];
  env?: string[];
}

export async function fileSha256(file: string): Promise<string> {
  const hash = createHash("sha256");
  await pipeline(createReadStream(file), hash);
  return hash.digest("hex");
}

export async function packLayer(file: string, root: string, paths: string[], signal?: AbortSignal): Promise<string> {
  await exec("tar", ["--create", "--file", file, "--owner=0", "--group=0", "--directory", root, ...paths], { signal });
  return file;
}

export function imageConfig(image: Omit<ImageDescription, "names" | "layers">, layerHashes: string[]): string {
  return JSON.stringify({
    architecture: image.architecture,
    os: "linux",
    config: { Env: ["PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", ...(image.env ?? [])], Cmd: image.command },
    rootfs: { type: "layers", diff_ids: layerHashes.map((hash) => `sha256:${hash}`) },
  });
}

/** Writes images in the format of `docker save`, which both Docker and containerd import. */
export async function writeImageArchive(file: string, images: ImageDescription[]): Promise<void> {
  const archive = pack();
  const addImages = async (): Promise<void> => {
    const hashes = new Map<string, string>();
    for (const layer of new Set(images.flatMap((image) => image.layers))) {
      const hash = await fileSha256(layer);
      hashes.set(layer, hash);
      await pipeline(createReadStream(layer), archive.entry({ name: `${hash}.tar`, size: (await stat(layer)).size }));
    }
    const manifest = images.map((image) => {
      const layerHashes = image.layers.map((layer) => hashes.get(layer) ?? "");
      const config = imageConfig(image, layerHashes);
      const name = `${sha256(config)}.json`;
      archive.entry({ name }, config);
      return { Config: name, RepoTags: image.names, Layers: layerHashes.map((hash) => `${hash}.tar`) };
    });
    archive.entry({ name: "manifest.json" }, JSON.stringify(manifest));
    archive.finalize();
  };
  await Promise.all([pipeline(archive, createWriteStream(file)), addImages()]);
}
