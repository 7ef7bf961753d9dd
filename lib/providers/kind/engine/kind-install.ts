import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import semver from "semver";
import { HostError, messageOf } from "../../../base/errors.js";
import { pace } from "../../../base/pace.js";
import { tryExec } from "../../../base/exec.js";
import { withLock } from "../../../base/lock.js";
import { sha256 } from "../../../base/text.js";
import { oldestKindFor } from "../../../model/kind-version.js";
import type { KubernetesVersion } from "../../../model/version.js";
import { findCondaClient, withCondaPackages } from "./conda.js";
import { canFetchDebianPackages, withDebianPackages } from "./debian.js";
import { findPrograms } from "./programs.js";
import { withScratch } from "./scratch.js";
import { installTool } from "./tools.js";

const OLDEST_INSTALLED = "0.31.0";
const NEWEST_KNOWN = "0.33.0";
const RELEASE_URL = `https://github.com/kubernetes-sigs/kind/releases/download/v${NEWEST_KNOWN}`;
const INSTALL_BY_HAND = "Put kind on PATH yourself, or install micromamba and run `nodeproof setup` again.";

type Say = (text: string) => void;

export interface Kind {
  path: string;
  /** Absent when it does not say. A pre-release counts as the release that it leads to. */
  version?: string;
}

export function goArchitecture(): string {
  return process.arch === "x64" ? "amd64" : process.arch;
}

async function download(url: string, signal?: AbortSignal): Promise<Buffer> {
  try {
    const deadline = pace.signal(pace.unhurried(300));
    const response = await fetch(url, { signal: signal ? AbortSignal.any([signal, deadline]) : deadline });
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    return Buffer.from(await response.arrayBuffer());
  } catch (error) {
    signal?.throwIfAborted();
    throw new HostError(`could not download ${url}: ${messageOf(error)}`, INSTALL_BY_HAND);
  }
}

export async function downloadKind(releaseUrl: string, signal?: AbortSignal): Promise<string> {
  const url = `${releaseUrl}/kind-${process.platform}-${goArchitecture()}`;
  const [published] = (await download(`${url}.sha256sum`, signal)).toString().trim().split(/\s+/);
  const binary = await download(url, signal);
  const actual = sha256(binary);
  if (actual !== published) {
    throw new HostError(`${url} has the checksum ${actual}, not the published ${published}`, INSTALL_BY_HAND);
  }
  return withScratch(async (scratch) => {
    await writeFile(join(scratch, "kind"), binary);
    return installTool(join(scratch, "kind"), "kind");
  });
}

async function identify(path: string): Promise<Kind> {
  const { stdout } = await tryExec(path, ["--version"], { patience: 20 });
  return { path, version: semver.coerce(stdout)?.version };
}

function canBoot({ version }: Kind, release: KubernetesVersion | undefined): boolean {
  const oldest = release && oldestKindFor(release);
  return !oldest || !version || semver.gte(version, oldest);
}

/** The first kind on PATH, or else nodeproof's own, that is new enough for the release. Failing that, the first. */
export async function findKind(release?: KubernetesVersion): Promise<Kind | undefined> {
  const kinds = await Promise.all(findPrograms("kind").map(identify));
  return kinds.find((kind) => canBoot(kind, release)) ?? kinds[0];
}

/** Why this kind cannot boot the release, if it cannot. */
export function whyTooOld(kind: Kind, release: KubernetesVersion): HostError | undefined {
  if (canBoot(kind, release)) return undefined;
  return new HostError(
    `kind ${kind.version} is too old for Kubernetes ${release.series}, which needs ${oldestKindFor(release)} or later`,
    `Run \`nodeproof setup --kubernetes ${release.series}\`, which gets a newer one, or put one on PATH.`,
  );
}

/** Puts a kind that can boot the release among nodeproof's own tools, from the first source that has one. */
async function installKind(say: Say, signal?: AbortSignal, release?: KubernetesVersion): Promise<string> {
  const oldest = (release && oldestKindFor(release)) ?? OLDEST_INSTALLED;
  const take = async (file: string): Promise<string> => {
    const { version } = await identify(file);
    if (version && semver.gte(version, oldest)) return installTool(file, "kind");
    throw new HostError(version ? `it has only ${version}` : "its kind does not run on this host");
  };
  const sources: Record<string, false | (() => Promise<string>)> = {
    "conda-forge":
      findCondaClient() !== undefined &&
      (() => withCondaPackages([`kubernetes-kind>=${oldest}`], signal, (bin) => take(join(bin, "kind")))),
    "Debian sid":
      canFetchDebianPackages() &&
      (() => withDebianPackages("sid", ["kind"], signal, ({ kind }) => take(join(kind.root, "usr/bin/kind")))),
    "its release": () => downloadKind(RELEASE_URL, signal),
  };
  const failures: string[] = [];
  for (const [name, install] of Object.entries(sources)) {
    if (!install) continue;
    say(`installing kind ${oldest} or later from ${name}`);
    try {
      return await install();
    } catch (error) {
      if (!(error instanceof HostError)) throw error;
      failures.push(`From ${name}: ${error.message}`);
    }
  }
  throw new HostError(`kind ${oldest} or later could not be installed.\n${failures.join("\n")}`, INSTALL_BY_HAND);
}

/** Returns the path of a kind that can boot the release. A missing one is installed; one that is too old is an error. */
export function ensureKind(say: Say, signal?: AbortSignal, release?: KubernetesVersion): Promise<string> {
  return withLock("kind", signal, async () => {
    const kind = await findKind(release);
    if (!kind) return installKind(say, signal, release);
    const obstacle = release && whyTooOld(kind, release);
    if (obstacle) throw obstacle;
    return kind.path;
  });
}

/** Like `ensureKind`, but one that is too old gets a newer one beside it. */
export function upgradeKind(say: Say, signal: AbortSignal, release?: KubernetesVersion): Promise<string> {
  return withLock("kind", signal, async () => {
    const kind = await findKind(release);
    return kind && canBoot(kind, release) ? kind.path : installKind(say, signal, release);
  });
}
