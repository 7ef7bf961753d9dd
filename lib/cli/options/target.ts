import { InputError } from "../../base/errors.js";
import { IMAGE_SOURCES } from "../../providers/kind/image/releases.js";
import type { TargetOptions } from "../../providers/kind/target.js";
import { existingFile, oneOf, registryOf, versionList } from "./values.js";

export interface RawTargetOptions {
  kubernetes?: string;
  image?: string;
  imageSource?: string;
  imageRegistry?: string;
  kubelet?: string;
}

export function parseTargetOptions({
  kubernetes,
  image,
  imageSource = "auto",
  imageRegistry,
  kubelet,
}: RawTargetOptions): TargetOptions {
  const versions = versionList(kubernetes);
  if (image !== undefined && !/^\w[\w./:@-]*$/.test(image)) {
    throw new InputError(`--image "${image}" is not an image reference`, "Give one such as kindest/node:v1.34.3.");
  }
  if (image && (kubernetes !== undefined || imageSource !== "auto")) {
    const other = kubernetes === undefined ? "--image-source" : "--kubernetes";
    throw new InputError(
      `--image and ${other} contradict each other`,
      "An image has its own version and source: give only one.",
    );
  }
  if (kubelet !== undefined && versions.length > 1) {
    throw new InputError("--kubelet is one version, but --kubernetes names several", "Name one, or none.");
  }
  return {
    versions,
    image,
    imageSource: oneOf("--image-source", imageSource, IMAGE_SOURCES),
    // Empty, as an unset CI input gives it, it is no mirror.
    mirror: imageRegistry ? registryOf(imageRegistry) : undefined,
    kubelet: kubelet === undefined ? undefined : existingFile("--kubelet", kubelet),
  };
}
