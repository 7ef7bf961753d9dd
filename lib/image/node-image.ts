import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { HostError, InputError } from "../base/errors.js";
import { withLock } from "../base/lock.js";
import { lastLines, shortHash } from "../base/text.js";
import { withScratch } from "../host/scratch.js";
import { KubernetesVersion } from "../model/version.js";
import { buildFromPackages, packagesImageTag } from "./from-packages.js";
import { guardedImage } from "./guard.js";
import { ETCD_LABEL } from "./release-layer.js";
import { chooseRelease, noImageError, type ImageSource } from "./releases.js";
import { findImage, withStoppedContainer, type ImageContext, type LocalImage } from "./store.js";

export interface NodeImage {
  /** The image as the user knows it. */
  reference: string;
  digest: string;
  /** The image to hand to kind, which has the metadata guard. */
  bootable: string;
  version: KubernetesVersion;
  /** Set in images from packages, whose etcd is not the one that kubeadm expects. */
  etcdTag?: string;
}

export type ImageRequest = { image: string } | { version: string; source: ImageSource };

/** Pulls an image, and returns why that failed if it did. */
export async function tryPull({ engine, signal, say }: ImageContext, reference: string): Promise<string | undefined> {
  if (engine.sealed) return "the private engine is sealed and reaches no registry";
  say(`pulling ${reference}`);
  const pulled = await engine.tryDocker(["pull", "--quiet", "--", reference], { signal, timeoutMs: 30 * 60_000 });
  return pulled.exitCode === 0 ? undefined : lastLines(pulled.stderr, 1);
}

async function obtainNamed(context: ImageContext, reference: string): Promise<string> {
  const failure = (await findImage(context, reference)) ? undefined : await tryPull(context, reference);
  if (failure === undefined) return reference;
  throw new InputError(
    `the image ${reference} is not on this engine, and was not pulled: ${failure}`,
    "Check the name; `nodeproof image list` shows the node images that are here.",
  );
}

async function obtainRelease(context: ImageContext, version: string, source: ImageSource): Promise<string> {
  const { registry, packages } = chooseRelease(version, source);
  const official = registry && `kindest/node:v${registry}`;
  for (const reference of [official, packages && (await packagesImageTag(packages))]) {
    if (reference && (await findImage(context, reference))) return reference;
  }
  const failure = official && (await tryPull(context, official));
  if (official && failure === undefined) return official;
  if (packages) return buildFromPackages(context, packages);
  if (source === "auto" && context.engine.sealed) throw noImageError(version, "packages");
  if (/not found|manifest unknown/i.test(failure ?? "")) throw noImageError(version, source);
  throw new HostError(`${official} could not be pulled: ${failure}`, "Use --image-source packages, or --image.");
}

async function versionOf(context: ImageContext, image: LocalImage): Promise<KubernetesVersion> {
  const purpose = `version-${shortHash(image.id)}`;
  const text = await withLock(purpose, context.signal, () =>
    withStoppedContainer(context, image.id, purpose, (container) =>
      withScratch(async (scratch) => {
        await context.engine.tryDocker(["cp", `${container}:/kind/version`, join(scratch, "version")]);
        return readFile(join(scratch, "version"), "utf8").catch(() => "");
      }),
    ),
  );
  const version = KubernetesVersion.parse(text);
  if (version) return version;
  throw new InputError(
    `${image.reference} is not a kind node image: it has no version in /kind/version`,
    "Name an image such as kindest/node:v1.34.3, or one from `nodeproof image build`.",
  );
}

/** Finds, pulls or builds a node image, and readies it for booting. */
export async function resolveNodeImage(context: ImageContext, request: ImageRequest): Promise<NodeImage> {
  const named = "image" in request;
  const reference = await (named
    ? obtainNamed(context, request.image)
    : obtainRelease(context, request.version, request.source));
  const image = await findImage(context, reference);
  if (!image) throw new HostError(`the image ${reference} vanished from the engine`, "Run the command again.");
  const tagged = named ? undefined : KubernetesVersion.parse(/:v([\d.]+)/.exec(reference)?.[1] ?? "");
  return {
    reference,
    digest: image.digest,
    version: tagged ?? (await versionOf(context, image)),
    bootable: await guardedImage(context, image),
    etcdTag: image.labels[ETCD_LABEL],
  };
}
