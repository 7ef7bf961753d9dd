import { existsSync } from "node:fs";
import { mkdir, readdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { HostError } from "../../../base/errors.js";
import { exec, tryExec } from "../../../base/exec.js";
import { findProgram } from "./programs.js";
import { withScratch } from "./scratch.js";

export type DebianSuite = "bookworm" | "trixie" | "forky" | "sid";

export const DEBIAN_KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg";

export function canFetchDebianPackages(): boolean {
  return findProgram("apt-get") !== undefined && existsSync(DEBIAN_KEYRING);
}

/** Options under which apt keeps its lists in the folder, and not in the host's. */
async function privateAptState(scratch: string, ...more: string[]): Promise<string[]> {
  await mkdir(join(scratch, "lists", "partial"), { recursive: true });
  const lists = `Dir::State::Lists=${join(scratch, "lists")}`;
  const options = [lists, "Dir::State::status=/dev/null", `Dir::Cache=${scratch}`, "Acquire::Languages=none", ...more];
  return options.flatMap((option) => ["-o", option]);
}

/** The source whose Release file says that it is Debian's archive. Other repositories have /debian in their URL too. */
async function ownMirror(options: string[], signal: AbortSignal | undefined): Promise<string | undefined> {
  const list = ["indextargets", "--format", "$(REPO_URI) $(ORIGIN)/$(LABEL)", ...options];
  return /^(https?:\S+?)\/? Debian\/Debian$/m.exec((await tryExec("apt-get", list, { signal })).stdout)?.[1];
}

/** The mirror in NODEPROOF_DEBIAN_MIRROR, else the host's own, else the one that mmdebstrap would choose. */
export async function debianMirror(signal?: AbortSignal): Promise<string> {
  if (process.env.NODEPROOF_DEBIAN_MIRROR) return process.env.NODEPROOF_DEBIAN_MIRROR;
  const afterUpdate = async (scratch: string): Promise<string | undefined> => {
    const options = await privateAptState(scratch);
    await tryExec("apt-get", ["update", ...options], { signal });
    return ownMirror(options, signal);
  };
  const own = (await ownMirror([], signal)) ?? (await withScratch(afterUpdate));
  if (own) return own;
  const printSources = '--setup-hook=cat "$1/etc/apt/sources.list" >&2; false';
  const chosen = await tryExec("mmdebstrap", ["--variant=custom", printSources, "bookworm", "/dev/null"], { signal });
  const fallback = /\bhttps?:\/\/\S+\/debian(?=\/?(\s|$))/.exec(chosen.stderr);
  if (fallback) return fallback[0];
  throw new HostError("no Debian mirror is known on this host", "Set NODEPROOF_DEBIAN_MIRROR to a mirror's URL.");
}

/** Fetches a suite's lists into the folder, and returns the options under which apt sees only those. */
async function readSuite(scratch: string, suite: DebianSuite, signal: AbortSignal | undefined): Promise<string[]> {
  const sources = join(scratch, "sources.list");
  await writeFile(sources, `deb [signed-by=${DEBIAN_KEYRING}] ${await debianMirror(signal)} ${suite} main\n`);
  const options = await privateAptState(scratch, `Dir::Etc::SourceList=${sources}`, "Dir::Etc::SourceParts=-");
  await exec("apt-get", ["update", "--error-on=any", ...options], { signal });
  return options;
}

/** Unpacks Debian packages and all that they depend on into one folder, for as long as `use` runs. */
export function withDebianTree<T>(
  suite: DebianSuite,
  names: string[],
  signal: AbortSignal | undefined,
  use: (root: string) => Promise<T>,
): Promise<T> {
  return withScratch(async (scratch) => {
    const options = await readSuite(scratch, suite, signal);
    const simulate = ["install", "--simulate", "--no-install-recommends", ...names, ...options];
    const needed = (await exec("apt-get", simulate, { signal })).match(/(?<=^Inst )\S+/gm) ?? names;
    await exec("apt-get", ["download", ...needed, ...options], { signal, cwd: scratch });
    const root = join(scratch, "root");
    for (const deb of (await readdir(scratch)).filter((file) => file.endsWith(".deb")))
      await exec("dpkg-deb", ["--extract", join(scratch, deb), root], { signal });
    return use(root);
  });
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
    const options = await readSuite(scratch, suite, signal);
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
