import { InputError } from "../base/errors.js";
import { assertServerTarball, buildFromTarball } from "../cluster/tarball-image.js";
import { withEngine } from "../host/engine.js";
import { buildFromPackages } from "../image/from-packages.js";
import { chooseRelease } from "../image/releases.js";
import { listTags } from "../image/store.js";
import { versionCatalogue } from "../model/catalogue.js";
import type { Verdict } from "../model/verdict.js";
import { existingFile, versionList } from "./values.js";

/** Progress goes to standard error, so that a script can take the image names from standard output. */
function say(text: string): void {
  console.error(text);
}

export async function buildImages(
  tarball: string | undefined,
  { kubernetes }: { kubernetes?: string },
  signal: AbortSignal,
): Promise<Verdict> {
  if (tarball !== undefined) {
    if (kubernetes !== undefined)
      throw new InputError("a tarball has its own version", "Give the tarball or --kubernetes, not both.");
    const file = existingFile("the tarball", tarball);
    await assertServerTarball(file, signal);
    console.log(await withEngine(signal, (engine) => buildFromTarball({ engine, signal, say }, file)));
    return "ok";
  }
  const releases = versionList(kubernetes ?? versionCatalogue().default).flatMap(
    (version) => chooseRelease(version, "packages").packages ?? [],
  );
  await withEngine(signal, async (engine) => {
    for (const release of releases) console.log(await buildFromPackages({ engine, signal, say }, release));
  });
  return "ok";
}

export async function listImages(signal: AbortSignal): Promise<Verdict> {
  const { packages, registry } = versionCatalogue();
  await withEngine(signal, async (engine) => {
    const local: string[] = [];
    for (const repository of ["kindest/node", "nodeproof/node"]) {
      local.push(...(await listTags({ engine, signal, say }, repository)).sort().map((tag) => `${repository}:${tag}`));
    }
    console.log(`On this engine:\n  ${local.join("\n  ") || "none"}`);
    console.log(`From packages: ${packages.map(({ version }) => version).join(", ")}`);
    if (!engine.sealed) console.log(`From the registry: ${registry.join(", ")}, and other published patches`);
  });
  return "ok";
}
