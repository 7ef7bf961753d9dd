import { InputError } from "../base/errors.js";
import { assertServerTarball, buildFromTarball } from "../providers/kind/tarball-image.js";
import { withEngine } from "../providers/kind/engine/engine.js";
import { buildFromPackages } from "../providers/kind/image/from-packages.js";
import { namesOf, NODE_REPOSITORY } from "../providers/kind/image/references.js";
import { chooseRelease } from "../providers/kind/image/releases.js";
import { listTags } from "../providers/kind/image/store.js";
import { versionCatalogue } from "../model/catalogue.js";
import type { Verdict } from "../model/verdict.js";
import { neededImages } from "../commands/image/needed-images.js";
import { planWithoutEngine } from "./list.js";
import { parseRunOptions, type RawRunOptions } from "./options/run.js";
import { existingFile, versionList } from "./options/values.js";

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
    (version) => chooseRelease({ version, source: "packages" }).packages ?? [],
  );
  await withEngine(signal, async (engine) => {
    for (const release of releases) console.log(await buildFromPackages({ engine, signal, say }, release));
  });
  return "ok";
}

async function listNeeded(raw: RawRunOptions, signal: AbortSignal): Promise<Verdict> {
  const options = await parseRunOptions(raw);
  const images = neededImages(await planWithoutEngine(options, signal), options);
  for (const image of images) console.log(image);
  if (images.length === 0) say("this selection pulls no image");
  if ((options.kindConfig?.nodes?.filter(({ role }) => role !== "worker").length ?? 0) > 1)
    say("kind also pulls its load balancer's image for several control planes, and not through --image-registry");
  return "ok";
}

export async function listImages(
  { needed, ...raw }: RawRunOptions & { needed?: boolean },
  signal: AbortSignal,
): Promise<Verdict> {
  if (needed) return listNeeded(raw, signal);
  if (Object.keys(raw).some((option) => option !== "imageRegistry"))
    throw new InputError(
      "the options of a selection are for `image list --needed`",
      "Add --needed, or leave them out.",
    );
  const { mirror } = await parseRunOptions(raw);
  const { packages, registry } = versionCatalogue();
  await withEngine(signal, async (engine) => {
    const local: string[] = [];
    for (const repository of new Set([NODE_REPOSITORY, ...namesOf(NODE_REPOSITORY, mirror), "nodeproof/node"])) {
      local.push(...(await listTags({ engine, signal, say }, repository)).sort().map((tag) => `${repository}:${tag}`));
    }
    console.log(`On this engine:\n  ${local.join("\n  ") || "none"}`);
    console.log(`From packages: ${packages.map(({ version }) => version).join(", ")}`);
    if (!engine.sealed) console.log(`From the registry: ${registry.join(", ")}, and any other published release`);
  });
  return "ok";
}
