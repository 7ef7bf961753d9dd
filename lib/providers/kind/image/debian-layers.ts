import { existsSync } from "node:fs";
import { chmod, mkdir, readFile, rename, symlink, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { exec } from "../../../base/exec.js";
import { withLock } from "../../../base/lock.js";
import { homePath } from "../../../base/paths.js";
import { nonEmptyLines } from "../../../base/text.js";
import { withDebianPackages, type DebianSuite } from "../engine/debian.js";
import { packLayer } from "./archive.js";

/** An image layer made from one Debian package. */
export interface DebianLayer {
  file: string;
  /** The program's own version, without Debian's revision. */
  version: string;
}

interface Recipe {
  suite: DebianSuite;
  /** Readies the unpacked package, and returns the paths to keep. */
  select: (root: string, signal: AbortSignal) => string[] | Promise<string[]>;
}

async function linkApplets(root: string, signal: AbortSignal): Promise<string[]> {
  await rename(join(root, "usr/bin"), join(root, "bin"));
  const applets = nonEmptyLines(await exec(join(root, "bin/busybox"), ["--list"], { signal }));
  for (const applet of applets.filter((name) => name !== "busybox"))
    await symlink("busybox", join(root, "bin", applet));
  await mkdir(join(root, "tmp"));
  await chmod(join(root, "tmp"), 0o1777);
  return ["bin", "tmp"];
}

const RECIPES = {
  // Debian 13 has 1.37, which is the version that is pulled.
  "busybox-static": { suite: "trixie", select: linkApplets },
  libc6: { suite: "bookworm", select: (root) => ["lib", "lib64"].filter((name) => existsSync(join(root, name))) },
  "docker-registry": { suite: "bookworm", select: () => ["usr/bin"] },
  // Debian 12's etcd 3.4 rejects the flags of newer kubeadms.
  "etcd-server": { suite: "trixie", select: () => ["usr/bin"] },
} satisfies Record<string, Recipe>;

export async function debianLayer(name: keyof typeof RECIPES, signal: AbortSignal): Promise<DebianLayer> {
  const recipe: Recipe = RECIPES[name];
  const file = homePath("layers", `${recipe.suite}-${name}.tar`);
  await withLock(`layer-${name}`, signal, async () => {
    if (existsSync(file)) return;
    await mkdir(dirname(file), { recursive: true });
    await withDebianPackages(recipe.suite, [name], signal, async (packages) => {
      const { root, version } = packages[name];
      await writeFile(`${file}.version`, /\d+\.\d+(\.\d+)?/.exec(version)?.[0] ?? version);
      await rename(await packLayer(`${root}.tar`, root, await recipe.select(root, signal), signal), file);
    });
  });
  return { file, version: await readFile(`${file}.version`, "utf8") };
}
