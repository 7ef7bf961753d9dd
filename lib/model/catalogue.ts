import { readFileSync } from "node:fs";
import { parse } from "yaml";
import { fixturePath } from "../base/paths.js";
import type { KubernetesVersion } from "./version.js";

export interface VersionCatalogue {
  default: string;
  packages: { version: string; kubectl?: string }[];
  registry: string[];
}

let catalogue: VersionCatalogue | undefined;

/** The known releases, oldest first. */
export function versionCatalogue(): VersionCatalogue {
  return (catalogue ??= parse(readFileSync(fixturePath("versions.yaml"), "utf8")) as VersionCatalogue);
}

/** Whether a release is newer than any that nodeproof has been seen to work on. */
export function isUnproven(version: KubernetesVersion): boolean {
  return version.is(`>${versionCatalogue().packages.at(-1)?.version}`);
}

/** The one notice for those of the versions that are unproven, if any is. */
export function unprovenNotice(...versions: KubernetesVersion[]): string | undefined {
  const unproven = [...new Set(versions.filter(isUnproven).map(String))];
  if (unproven.length === 0) return undefined;
  const newest = versionCatalogue().packages.at(-1)?.version;
  return `nodeproof is unproven on Kubernetes ${unproven.join(", ")}: it has run on nothing newer than ${newest}, so a failure may be its own`;
}
