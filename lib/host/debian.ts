import { mkdir, readdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { HostError } from "../base/errors.js";
import { exec, tryExec } from "../base/exec.js";
import { withScratch } from "./scratch.js";

export type DebianSuite = "bookworm" | "trixie";

export const DEBIAN_KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg";

/** The mirror in NODEPROOF_DEBIAN_MIRROR, else the host's own, else the one that mmdebstrap would choose. */
export async function debianMirror(signal?: AbortSignal): Promise<string> {
  if (process.env.NODEPROOF_DEBIAN_MIRROR) return process.env.NODEPROOF_DEBIAN_MIRROR;
  const archive = /\bhttps?:\/\/\S+\/debian(?=\/?(\s|$))/;
  const ownSources = ["indextargets", "--no-release-info", "--format", "$(REPO_URI)"];
  const own = archive.exec((await tryExec("apt-get", ownSources, { signal })).stdout);
  if (own) return own[0];
  const printSources = '--setup-hook=cat "$1/etc/apt/sources.list" >&2; false';
  const chosen = await tryExec("mmdebstrap", ["--variant=custom", printSources, "bookworm", "/dev/null"], { signal });
  const fallback = archive.exec(chosen.stderr);
  if (fallback) return fallback[0];
  throw new HostError("no Debian mirror is known on this host", "Set NODEPROOF_DEBIAN_MIRROR to a mirror's URL.");
}

export interface UnpackedPackage {
  root: string;
  version: string;
}

/** Unpacks Debian packages for as long as `use` runs. Nothing is installed, and the host's apt state is not touched. */
export function withDebianPackages<Name extends string, T>(
  suite: DebianSuite,
  names: Name[],
  signal: AbortSignal | undefined,
  use: (packages: Record<Name, UnpackedPackage>) => Promise<T>,
): Promise<T> {
  return withScratch(async (scratch) => {
    const sources = join(scratch, "sources.list");
    await writeFile(sources, `deb [signed-by=${DEBIAN_KEYRING}] ${await debianMirror(signal)} ${suite} main\n`);
    await mkdir(join(scratch, "lists", "partial"), { recursive: true });
    const options = [
      `Dir::Etc::SourceList=${sources}`,
      "Dir::Etc::SourceParts=-",
      `Dir::State::Lists=${join(scratch, "lists")}`,
      "Dir::State::status=/dev/null",
      `Dir::Cache=${scratch}`,
      "Acquire::Languages=none",
    ].flatMap((option) => ["-o", option]);
    await exec("apt-get", ["update", "--error-on=any", ...options], { signal });
    await exec("apt-get", ["download", ...names, ...options], { signal, cwd: scratch });

    const files = await readdir(scratch);
    const packages = {} as Record<Name, UnpackedPackage>;
    for (const name of names) {
      const deb = join(scratch, files.find((file) => file.startsWith(`${name}_`)) ?? `${name}.deb`);
      const root = join(scratch, name);
      await exec("dpkg-deb", ["--extract", deb, root], { signal });
      packages[name] = { root, version: await exec("dpkg-deb", ["--field", deb, "Version"], { signal }) };
    }
    return use(packages);
  });
}
