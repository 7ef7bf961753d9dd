import { HostError, InputError } from "../../../base/errors.js";
import { KubernetesVersion } from "../../../model/version.js";
import { contentsOf, type ImageContents } from "./contents.js";
import { buildFromPackages, findBuilt } from "./from-packages.js";
import { guardedImage } from "./guard.js";
import { fallBack, findPulled, obtainImage, PullError } from "./pull.js";
import { namesOf, NODE_REPOSITORY } from "./references.js";
import { ETCD_LABEL } from "./release-layer.js";
import { chooseRelease, noImageError, officialImage, type ReleaseRequest } from "./releases.js";
import { findImage, listTags, type ImageContext, type LocalImage } from "./store.js";

export interface NodeImage extends ImageContents {
  /** The image as the user knows it. */
  reference: string;
  digest: string;
  /** The image to hand to kind, which has the metadata guard. */
  bootable: string;
  /** Set in images from packages, whose etcd is not the one that kubeadm expects. */
  etcdTag?: string;
}

export type ImageRequest = { image: string } | ReleaseRequest;

async function obtainNamed(context: ImageContext, reference: string): Promise<LocalImage> {
  const image = (await findImage(context, reference)) ?? (await obtainImage(context, reference));
  if (!(image instanceof PullError)) return image;
  throw new InputError(
    `the image ${reference} is not on this engine, and ${image.message}`,
    `Check the name; \`nodeproof image list\` shows the node images that are here, and --kubernetes tests a release in its place. ${image.why === "failed" ? image.fix : ""}`.trim(),
  );
}

async function built(context: ImageContext, version: string): Promise<LocalImage> {
  const tag = await buildFromPackages(context, version);
  const image = await findImage(context, tag);
  if (!image) throw new HostError(`the image ${tag} vanished from the engine`, "Run the command again.");
  return image;
}

/** The newest official image of a minor that is on the engine. */
async function findInSeries(context: ImageContext, series: string): Promise<LocalImage | undefined> {
  const [repository] = namesOf(NODE_REPOSITORY, context.mirror);
  const tags = (await listTags(context, repository)).filter((tag) => KubernetesVersion.parse(tag)?.series === series);
  const newest = tags.sort((a, b) => KubernetesVersion.of(a).compare(KubernetesVersion.of(b))).at(-1);
  return newest === undefined ? undefined : findImage(context, `${repository}:${newest}`);
}

async function findRelease(context: ImageContext, request: ReleaseRequest): Promise<LocalImage | undefined> {
  const { registry, packages, isGuess } = chooseRelease(request);
  if (isGuess) {
    const ofSeries = await findInSeries(context, request.version);
    if (ofSeries) return ofSeries;
  }
  const official = registry === undefined ? undefined : await findPulled(context, officialImage(registry));
  // A mirror's image, or one of the kubelet's own minor, is better than one that was once built here.
  if (official || packages === undefined || (registry && (context.mirror ?? request.orEarlier))) return official;
  const tag = await findBuilt(context, packages);
  return tag === undefined ? undefined : findImage(context, tag);
}

async function obtainRelease(context: ImageContext, request: ReleaseRequest): Promise<LocalImage> {
  const found = await findRelease(context, request);
  if (found) return found;
  const { registry, packages } = chooseRelease(request);
  if (registry === undefined) return built(context, packages ?? "");
  const pulled = await obtainImage(context, officialImage(registry));
  if (!(pulled instanceof PullError)) return pulled;
  if (packages)
    return fallBack(context, pulled, `an image of ${packages} from packages`, () => built(context, packages));
  const isHopeless =
    pulled.why === "absent" || (pulled.why === "sealed" && request.source === "auto" && !context.mirror);
  throw isHopeless ? noImageError(request.version, request.source, pulled.message) : pulled;
}

/** Finds, pulls or builds a node image, and readies it for booting. */
export async function resolveNodeImage(context: ImageContext, request: ImageRequest): Promise<NodeImage> {
  const image = await ("image" in request ? obtainNamed(context, request.image) : obtainRelease(context, request));
  return {
    ...(await contentsOf(context, image)),
    reference: image.reference,
    digest: image.digest,
    bootable: await guardedImage(context, image),
    etcdTag: image.labels[ETCD_LABEL],
  };
}
