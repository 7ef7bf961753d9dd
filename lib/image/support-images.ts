import { existsSync } from "node:fs";
import { mkdir, rename } from "node:fs/promises";
import { join } from "node:path";
import { withLock } from "../base/lock.js";
import { homePath } from "../base/paths.js";
import { goArchitecture } from "../host/kind-install.js";
import { withScratch } from "../host/scratch.js";
import { writeImageArchive } from "./archive.js";
import { debianLayer } from "./debian-layers.js";
import { tryPull, type NodeImage } from "./node-image.js";
import { cachedImage, findImage, withStoppedContainer, type ImageContext } from "./store.js";

const PUBLIC_BUSYBOX = "busybox:1.36";
const PUBLIC_REGISTRY = "registry:2.8.3";

/** Whoever runs a node image from packages may have no registry, so none is asked. */
async function usePublicImage(context: ImageContext, node: NodeImage, reference: string): Promise<boolean> {
  if (node.etcdTag !== undefined) return false;
  return (await findImage(context, reference)) !== undefined || (await tryPull(context, reference)) === undefined;
}

/** The tar file of a busybox root filesystem, which every workload runs in. */
export async function workloadLayer(context: ImageContext, node: NodeImage, architecture: string): Promise<string> {
  const { engine, signal } = context;
  const file = homePath("layers", `${PUBLIC_BUSYBOX.replace(":", "-")}-${architecture}.tar`);
  if (!(await usePublicImage(context, node, PUBLIC_BUSYBOX))) return (await debianLayer("busybox-static", signal)).file;
  await withLock("layer-busybox", signal, async () => {
    if (existsSync(file)) return;
    await mkdir(homePath("layers"), { recursive: true });
    await withStoppedContainer(context, PUBLIC_BUSYBOX, file, (container) =>
      engine.docker(["export", "--output", `${file}.draft`, container], { signal }),
    );
    await rename(`${file}.draft`, file);
  });
  return file;
}

/** An image whose PATH has a container registry, and that program's name. */
export async function registryImage(
  context: ImageContext,
  node: NodeImage,
): Promise<{ image: string; program: string }> {
  const { engine, signal } = context;
  if (await usePublicImage(context, node, PUBLIC_REGISTRY)) return { image: PUBLIC_REGISTRY, program: "registry" };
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
