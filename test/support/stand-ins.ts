// Images that nodeproof cannot tell from the official ones, built from packages. They have none of its labels.
import { appendFile, chmod, copyFile, cp, mkdir, readdir, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { exec } from "../../lib/base/exec.js";
import { packageRoot } from "../../lib/base/paths.js";
import { nonEmptyLines, shortHash } from "../../lib/base/text.js";
import { withDebianPackages } from "../../lib/providers/kind/engine/debian.js";
import { withScratch } from "../../lib/providers/kind/engine/scratch.js";
import { packLayer } from "../../lib/providers/kind/image/archive.js";
import { debianLayer } from "../../lib/providers/kind/image/debian-layers.js";
import { resolveNodeImage } from "../../lib/providers/kind/image/node-image.js";
import { deriveImage, folderHash, type ImageContext } from "../../lib/providers/kind/image/store.js";

export const STAND_IN_VERSION = "1.34.3";
const FILES = join(packageRoot, "test/fixtures/official-image");
const MIRRORS = `
[plugins."io.containerd.grpc.v1.cri".registry.mirrors."old.nodeproof.test"]
endpoint = ["https://new.nodeproof.test"]
`;

function importTar(
  { engine, signal }: ImageContext,
  tar: string,
  tag: string,
  instructions: string[],
): Promise<string> {
  const all = ["ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", ...instructions];
  return engine.docker(["import", ...all.flatMap((each) => ["--change", each]), tar, tag], { signal });
}

/** Changes whenever a stand-in would be built differently, but for Debian's packages. */
export async function recipeHash(context: ImageContext): Promise<string> {
  const { reference } = await resolveNodeImage(context, { version: STAND_IN_VERSION, source: "packages" });
  return shortHash([reference, await folderHash(FILES), await exec("cat", [import.meta.filename])]);
}

/** Our image in the shape of an official one. It keeps the metadata guard, the sysctl shadows and the masked units. */
export async function buildNodeImage(context: ImageContext, tag: string, version: string): Promise<void> {
  const { engine, signal } = context;
  const ours = await resolveNodeImage(context, { version, source: "packages" });
  await withScratch(async (scratch) => {
    const root = join(scratch, "root");
    await cp(FILES, root, { recursive: true });
    const rearrange = ["--entrypoint=sh", ours.reference, "/kind/rearrange", ours.etcdTag ?? ""];
    const container = await engine.docker(["create", "--network=none", ...rearrange]);
    try {
      await engine.docker(["cp", `${root}/.`, `${container}:/`], { signal });
      await engine.docker(["start", "--attach", container], { signal });
      // Only a flattened image is rid of its labels.
      await engine.docker(["export", "--output", `${root}.tar`, container], { signal });
    } finally {
      await engine.docker(["rm", "--force", "--volumes", container]);
    }
    const start = ['ENTRYPOINT ["/usr/local/bin/entrypoint"]', "STOPSIGNAL SIGRTMIN+3", "ENV container=docker"];
    await importTar(context, `${root}.tar`, tag, start);
  });
}

/** As the images of kind 0.13 to 0.17 are, whose containerd config has `registry.mirrors`. */
export function deriveWithMirrors(context: ImageContext, from: string, tag: string): Promise<void> {
  const stage = async (root: string): Promise<string[]> => {
    await cp(join(FILES, "etc"), join(root, "etc"), { recursive: true });
    await appendFile(join(root, "etc/containerd/config.toml"), MIRRORS);
    return [];
  };
  return deriveImage(context, { from, tag, stage });
}

/** The same programs under a later version's name, for which kind writes that version's kubeadm API. */
export function deriveClaiming(context: ImageContext, from: string, tag: string, version: string): Promise<void> {
  const stage = async (root: string): Promise<string[]> => {
    await mkdir(join(root, "kind"));
    await writeFile(join(root, "kind/version"), `v${version}`);
    return [];
  };
  return deriveImage(context, { from, tag, stage });
}

/** Debian 13's other busybox, which like the official one is linked to glibc and starts each applet through PATH. */
export function buildBusybox(context: ImageContext, tag: string): Promise<unknown> {
  const { signal } = context;
  return withDebianPackages("trixie", ["busybox", "libc6"], signal, async ({ busybox, libc6 }) => {
    const root = `${busybox.root}-image`;
    for (const folder of ["bin", "etc", "lib", "root", "tmp"]) await mkdir(join(root, folder), { recursive: true });
    await chmod(join(root, "tmp"), 0o1777);
    await copyFile(join(busybox.root, "usr/bin/busybox"), join(root, "bin/busybox"));
    await symlink("lib", join(root, "lib64"));
    for (const path of await readdir(join(libc6.root, "usr/lib"), { recursive: true })) {
      const [, name] = /\/((ld-linux.*|libc|libm|libresolv)\.so\.\d)$/.exec(path) ?? [];
      if (name) await copyFile(join(libc6.root, "usr/lib", path), join(root, "lib", name));
    }
    await writeFile(join(root, "etc/passwd"), "root:x:0:0:root:/root:/bin/sh\n");
    const applets = nonEmptyLines(await exec("chroot", [root, "/bin/busybox", "--list"], { signal }));
    for (const name of applets.filter((each) => each !== "busybox")) await symlink("busybox", join(root, "bin", name));
    return importTar(context, await packLayer(`${root}.tar`, root, ["."], signal), tag, ['CMD ["sh"]']);
  });
}

/** Unpacks Debian's registry as bin/registry, the official image's name for it, beside a libc. */
export async function unpackRegistry(root: string, signal: AbortSignal): Promise<string> {
  for (const name of ["libc6", "docker-registry"] as const)
    await exec("tar", ["--extract", "--file", (await debianLayer(name, signal)).file, "--directory", root], { signal });
  await exec("mv", ["usr/bin", "bin"], { cwd: root });
  await exec("mv", ["bin/docker-registry", "bin/registry"], { cwd: root });
  return join(root, "bin/registry");
}

export function buildRegistry(context: ImageContext, tag: string): Promise<unknown> {
  return withScratch(async (scratch) => {
    const root = join(scratch, "root");
    await mkdir(root);
    await unpackRegistry(root, context.signal);
    const tar = await packLayer(`${root}.tar`, root, ["."], context.signal);
    return importTar(context, tar, tag, ["EXPOSE 5000", "VOLUME /var/lib/registry", 'ENTRYPOINT ["/entrypoint.sh"]']);
  });
}
