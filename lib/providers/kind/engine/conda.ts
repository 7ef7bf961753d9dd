import { join } from "node:path";
import { HostError } from "../../../base/errors.js";
import { exec } from "../../../base/exec.js";
import { findProgram } from "./programs.js";
import { withScratch } from "./scratch.js";

export function findCondaClient(): string | undefined {
  return ["micromamba", "mamba", "conda"].map(findProgram).find(Boolean);
}

/** Unpacks conda-forge packages, without their dependencies, for as long as `use` runs. */
export function withCondaPackages<T>(
  specs: string[],
  signal: AbortSignal | undefined,
  use: (binFolder: string) => Promise<T>,
): Promise<T> {
  const client = findCondaClient();
  if (!client) {
    throw new HostError(`a conda client is needed to fetch ${specs.join(", ")}`, "Install micromamba, mamba or conda.");
  }
  return withScratch(async (scratch) => {
    const prefix = join(scratch, "prefix");
    const channel = ["--override-channels", "--channel", "conda-forge"];
    await exec(client, ["create", "--yes", "--quiet", "--no-deps", "--prefix", prefix, ...channel, ...specs], {
      signal,
      // A private package cache: these are large, and wanted once.
      env: { CONDA_PKGS_DIRS: join(scratch, "packages"), MAMBA_ROOT_PREFIX: join(scratch, "root") },
    });
    return use(join(prefix, "bin"));
  });
}
