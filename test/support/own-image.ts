// Builds the project's Dockerfile with no registry: on the nodes' Debian with this machine's Node, and with no network.
import { cp, mkdir, readFile, realpath, symlink } from "node:fs/promises";
import { join } from "node:path";
import { sharedController } from "../../lib/base/abort.js";
import { exec } from "../../lib/base/exec.js";
import { packageRoot } from "../../lib/base/paths.js";
import { shortHash } from "../../lib/base/text.js";
import type { Engine } from "../../lib/providers/kind/engine/engine.js";
import { findProgram } from "../../lib/providers/kind/engine/programs.js";
import { ensureRootFilesystem } from "../../lib/providers/kind/image/root-filesystem.js";
import { cachedImage, deriveImage, type Derivation } from "../../lib/providers/kind/image/store.js";
import { temporaryFolder } from "./temporary.js";

const MANIFESTS = ["package.json", "package-lock.json"];

async function addNode(root: string): Promise<string[]> {
  await cp(process.execPath, join(root, "usr/local/bin/node"));
  return [];
}

/** npm, and a cache that holds every package of the lock file. */
async function addNpm(root: string): Promise<string[]> {
  const npm = join(await realpath(findProgram("npm")!), "../..");
  await cp(npm, join(root, "opt/npm"), { recursive: true, dereference: true });
  await mkdir(join(root, "usr/local/bin"), { recursive: true });
  await symlink("/opt/npm/bin/npm-cli.js", join(root, "usr/local/bin/npm"));
  const cwd = temporaryFolder();
  for (const name of MANIFESTS) await cp(join(packageRoot, name), join(cwd, name));
  await exec("npm", ["ci", "--ignore-scripts", "--no-audit", "--no-fund", "--cache", join(root, "opt/cache")], { cwd });
  const registry = (await exec("npm", ["config", "get", "registry"], { cwd })).trim();
  return [`ENV npm_config_offline=true npm_config_cache=/opt/cache npm_config_registry=${registry}`];
}

export async function buildOwnImage(engine: Engine, tag: string): Promise<void> {
  const context = { engine, signal: sharedController().signal, say: console.log };
  const derived = (from: string, key: unknown, stage: Derivation["stage"]) => {
    const name = `nodeproof/test-base:${shortHash([from, key])}`;
    return cachedImage(context, name, () => deriveImage(context, { from, tag: name, stage }));
  };
  const base = await derived(await ensureRootFilesystem(context), process.version, addNode);
  const builder = await derived(base, await readFile(join(packageRoot, "package-lock.json"), "utf8"), addNpm);
  const bases = ["--build-arg", `BASE=${base}`, "--build-arg", `BUILDER=${builder}`];
  await engine.docker(["build", "--network=none", "--force-rm", ...bases, "--tag", tag, packageRoot], {
    patience: 1200,
  });
}
