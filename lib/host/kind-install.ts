import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { HostError, messageOf } from "../base/errors.js";
import { sha256 } from "../base/text.js";
import { findCondaClient, withCondaPackages } from "./conda.js";
import { findProgram } from "./programs.js";
import { withScratch } from "./scratch.js";
import { installTool } from "./tools.js";

const KIND_VERSION = "0.31.0";
const RELEASE_URL = `https://github.com/kubernetes-sigs/kind/releases/download/v${KIND_VERSION}`;
const INSTALL_BY_HAND = "Put kind on PATH yourself, or install micromamba and run `nodeproof setup` again.";

export function goArchitecture(): string {
  return process.arch === "x64" ? "amd64" : process.arch;
}

async function download(url: string, signal?: AbortSignal): Promise<Buffer> {
  try {
    const deadline = AbortSignal.timeout(300_000);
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

/** Returns kind's path. A missing kind is first put among nodeproof's own tools. */
export async function ensureKind(say: (text: string) => void, signal?: AbortSignal): Promise<string> {
  const found = findProgram("kind");
  if (found) return found;
  if (!findCondaClient()) {
    say(`installing kind ${KIND_VERSION} from its release`);
    return downloadKind(RELEASE_URL, signal);
  }
  say(`installing kind ${KIND_VERSION} from conda-forge`);
  return withCondaPackages([`kubernetes-kind=${KIND_VERSION}`], signal, (bin) =>
    installTool(join(bin, "kind"), "kind"),
  );
}
