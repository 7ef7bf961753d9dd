import { existsSync } from "node:fs";
import { mkdir, rename } from "node:fs/promises";
import { join } from "node:path";
import { withLock } from "../../../base/lock.js";
import { homePath } from "../../../base/paths.js";
import { shortHash } from "../../../base/text.js";
import { goArchitecture } from "../engine/kind-install.js";
import { withScratch } from "../engine/scratch.js";
import { writeImageArchive } from "./archive.js";
import { debianLayer } from "./debian-layers.js";
import type { NodeImage } from "./node-image.js";
import { fallBack, obtainImage, PullError } from "./pull.js";
import { TEST_REGISTRY, WORKLOAD_BUSYBOX } from "./references.js";
import { cachedImage, withStoppedContainer, type ImageContext, type LocalImage } from "./store.js";

/** An image whose PATH has a container registry, and that program's name. */
export interface RegistryImage {
  image: string;
  program: string;
}

async function pulledOrBuilt<T>(
  context: ImageContext,
  node: NodeImage,
  reference: string,
  ways: { pulled: (image: LocalImage) => T | Promise<T>; built: () => Promise<T> },
): Promise<T> {
  // Whoever runs a node image from packages may have no registry, so none is asked unless they named one.
  if (node.etcdTag !== undefined && context.mirror === undefined) return ways.built();
  const image = await obtainImage(context, reference);
  if (!(image instanceof PullError)) return ways.pulled(image);
  return fallBack(context, image, "Debian's package", ways.built);
}

async function exportedLayer(context: ImageContext, image: LocalImage): Promise<string> {
  const { engine, signal } = context;
  const file = homePath("layers", `busybox-${shortHash(image.id)}.tar`);
  await withLock("layer-busybox", signal, async () => {
    if (existsSync(file)) return;
    await mkdir(homePath("layers"), { recursive: true });
    await withStoppedContainer(context, image.id, file, (container) =>
      engine.docker(["export", "--output", `${file}.draft`, container], { signal }),
    );
    await rename(`${file}.draft`, file);
  });
  return file;
}

/** The tar file of a busybox root filesystem, which every workload runs in. */
export function workloadLayer(context: ImageContext, node: NodeImage): Promise<string> {
  return pulledOrBuilt(context, node, WORKLOAD_BUSYBOX, {
    pulled: (image) => exportedLayer(context, image),
    built: async () => (await debianLayer("busybox-static", context.signal)).file,
  });
}

async function registryFromPackages(context: ImageContext): Promise<RegistryImage> {
  const { engine, signal } = context;
  const [libc, registry] = await Promise.all([debianLayer("libc6", signal), debianLayer("docker-registry", signal)]);
  const image = `nodeproof/registry:${registry.version}`;
  await cachedImage(context, image, () =>
    withScratch(async (scratch) => {
      const archive = join(scratch, "registry.tar");
      await writeImageArchive(archive, [
        { names: [image], architecture: goArchitecture(), layers: [libc.file, registry.file] },
      ]);
      await engine.docker(["load", "--input", archive], { signal });
    }),
  );
  return { image, program: "docker-registry" };
}

export function registryImage(context: ImageContext, node: NodeImage): Promise<RegistryImage> {
  return pulledOrBuilt(context, node, TEST_REGISTRY, {
    pulled: ({ reference }) => ({ image: reference, program: "registry" }),
    built: () => registryFromPackages(context),
  });
}
