import { readFileSync } from "node:fs";
import { parse } from "yaml";
import { fixturePath } from "../base/paths.js";
import type { KubernetesVersion } from "./version.js";

export interface VersionCatalogue {
  default: string;
  /** The last day on which Kubernetes supports the default minor. */
  defaultEndOfLife: string;
  newest: string;
  packages: { version: string; kubectl?: string }[];
  registry: string[];
}

let catalogue: VersionCatalogue | undefined;

/** The known releases, oldest first. */
export function versionCatalogue(): VersionCatalogue {
  return (catalogue ??= parse(readFileSync(fixturePath("versions.yaml"), "utf8")) as VersionCatalogue);
}

/** Whether a release is of a later minor than any that nodeproof has been seen to work on. */
export function isUnproven(version: KubernetesVersion): boolean {
  return version.is(`>${versionCatalogue().default}`);
}

/** The one notice for those of the versions that are unproven, if any is. */
export function unprovenNotice(...versions: KubernetesVersion[]): string | undefined {
  const unproven = [...new Set(versions.filter(isUnproven).map(String))];
  if (unproven.length === 0) return undefined;
  const newest = versionCatalogue().packages.at(-1)?.version;
  return `nodeproof is unproven on Kubernetes ${unproven.join(", ")}: it has run on nothing newer than ${newest}, so a failure may be its own`;
}

/** The notice for a run that takes the default, once its support has ended. */
export function endOfLifeNotice(today: Date): string | undefined {
  const { default: minor, defaultEndOfLife, registry } = versionCatalogue();
  if (today.toISOString().slice(0, 10) <= defaultEndOfLife) return undefined;
  return `the default is Kubernetes ${minor}, the newest that nodeproof is proven on, and its support ended on ${defaultEndOfLife}; --kubernetes tests a later release, such as ${registry.at(-1)}`;
}
