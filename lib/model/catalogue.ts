import { readFileSync } from "node:fs";
import { parse } from "yaml";
import { fixturePath } from "../base/paths.js";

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
