import { InputError } from "../../../base/errors.js";
import { versionCatalogue } from "../../../model/catalogue.js";
import { KubernetesVersion } from "../../../model/version.js";
import { NODE_REPOSITORY } from "./references.js";

export const IMAGE_SOURCES = ["auto", "registry", "packages"] as const;
export type ImageSource = (typeof IMAGE_SOURCES)[number];

export interface ReleaseRequest {
  /** A minor or a full version, without the v. */
  version: string;
  source: ImageSource;
  /** Where a source has no image of this minor, its newest will do. For a kubelet that brings its own version. */
  orEarlier?: boolean;
}

/** The releases that a version as the user wrote it can stand for, by source. */
export interface ReleaseChoice {
  registry?: string;
  packages?: string;
  /** We know no official image of this minor, so any that is on the engine is better than `registry`. */
  isGuess?: boolean;
}

function packageVersions(): string[] {
  return versionCatalogue().packages.map(({ version }) => version);
}

export function noImageError(version: string, source: ImageSource, cause?: string): InputError {
  const fromPackages = `From packages: ${packageVersions().join(", ")}.`;
  const fromRegistry = `From the registry: ${versionCatalogue().registry.join(", ")}, and any other published release.`;
  const known = { packages: fromPackages, registry: fromRegistry, auto: `${fromPackages} ${fromRegistry}` };
  return new InputError(
    `there is no node image for Kubernetes ${version}${source === "auto" ? "" : ` from ${source}`}${cause ? `: ${cause}` : ""}`,
    `Choose one that exists, or name your own with --image. ${known[source]}`,
  );
}

/** Reads 1.34, 1.34.3 or v1.34.3, and returns it without the v. */
export function normaliseVersion(text: string): string {
  const version = text.trim().replace(/^v/, "");
  if (/^\d+\.\d+$/.test(version) || KubernetesVersion.parse(version)) return version;
  throw new InputError(`"${text}" is not a Kubernetes version`, "Write it as 1.34, 1.34.3 or v1.34.3.");
}

export function officialImage(release: string): string {
  return `${NODE_REPOSITORY}:v${release}`;
}

/** Needs no engine. A bare minor stands for its newest known patch, and one that is newer than our data for its first. */
export function chooseRelease({ version, source, orEarlier }: ReleaseRequest): ReleaseChoice {
  const published = versionCatalogue().registry;
  const exact = KubernetesVersion.parse(version);
  const inSeries = (known: string): boolean => known.startsWith(`${exact?.series ?? version}.`);
  const newestPublished = published.find(inSeries);
  const wanted = exact ?? KubernetesVersion.parse(`${version}.0`);
  const isLater = !newestPublished && wanted?.major === 1 && wanted.is(`>${published.at(-1)}`);

  let registry = newestPublished;
  if (exact && (newestPublished || isLater)) registry = version;
  else if (isLater) registry = orEarlier ? published.at(-1) : wanted.toString();
  const packages = packageVersions().findLast((known) => orEarlier || (exact ? known === version : inSeries(known)));
  const choice = {
    ...(source !== "packages" && { registry, isGuess: isLater && !exact }),
    ...(source !== "registry" && { packages }),
  };
  if (!choice.registry && !choice.packages) throw noImageError(version, source);
  return choice;
}
