import { InputError } from "../base/errors.js";
import { versionCatalogue } from "../model/catalogue.js";
import { KubernetesVersion } from "../model/version.js";

export const IMAGE_SOURCES = ["auto", "registry", "packages"] as const;
export type ImageSource = (typeof IMAGE_SOURCES)[number];

/** The releases that a version as the user wrote it can stand for, by source. */
export interface ReleaseChoice {
  registry?: string;
  packages?: string;
}

function packageVersions(): string[] {
  return versionCatalogue().packages.map(({ version }) => version);
}

export function noImageError(version: string, source: ImageSource): InputError {
  const fromPackages = `From packages: ${packageVersions().join(", ")}.`;
  const fromRegistry = `From the registry: ${versionCatalogue().registry.join(", ")}, and other published patches.`;
  const known = { packages: fromPackages, registry: fromRegistry, auto: `${fromPackages} ${fromRegistry}` };
  return new InputError(
    `there is no node image for Kubernetes ${version}${source === "auto" ? "" : ` from ${source}`}`,
    `Choose one that exists, or name your own with --image. ${known[source]}`,
  );
}

/** Reads 1.34, 1.34.3 or v1.34.3, and returns it without the v. */
export function normaliseVersion(text: string): string {
  const version = text.trim().replace(/^v/, "");
  if (/^\d+\.\d+$/.test(version) || KubernetesVersion.parse(version)) return version;
  throw new InputError(`"${text}" is not a Kubernetes version`, "Write it as 1.34, 1.34.3 or v1.34.3.");
}

/** Needs no engine. A bare minor stands for its newest known patch. */
export function chooseRelease(version: string, source: ImageSource): ReleaseChoice {
  const exact = KubernetesVersion.parse(version);
  const inSeries = (known: string): boolean => known.startsWith(`${exact?.series ?? version}.`);
  const newestPublished = versionCatalogue().registry.find(inSeries);
  const registry = exact && newestPublished ? version : newestPublished;
  const packages = packageVersions().findLast((known) => (exact ? known === version : inSeries(known)));
  const choice = { ...(source !== "packages" && { registry }), ...(source !== "registry" && { packages }) };
  if (!choice.registry && !choice.packages) throw noImageError(version, source);
  return choice;
}
