import { copyFile, cp, mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { HostError } from "../../lib/base/errors.js";
import { exec } from "../../lib/base/exec.js";
import { homePath, packageRoot } from "../../lib/base/paths.js";
import { withEngine } from "../../lib/providers/kind/engine/engine.js";
import { ensureKind } from "../../lib/providers/kind/engine/kind-install.js";
import { searchPath } from "../../lib/providers/kind/engine/programs.js";
import { resolveNodeImage } from "../../lib/providers/kind/image/node-image.js";
import { registryImage, workloadLayer } from "../../lib/providers/kind/image/support-images.js";

const PROJECT_FILES = ["package.json", "dist", "fixtures", "examples", "node_modules"];

const RUN = `
export PATH=/mnt/bin:$PATH NODEPROOF_HOME=/mnt/home
# kind allows 30 s for reading a node's first line, while the nodes boot on the same CPUs.
for unit in payload docker containerd; do systemctl set-property --runtime $unit.service CPUWeight=400; done
# A guest that was switched off has left its nodes.
docker ps --all --quiet | xargs --no-run-if-empty docker rm --force --volumes >/dev/null
for archive in /mnt/images/*.tar; do
  docker image inspect "$(cat "$archive.name")" >/dev/null 2>&1 && continue
  echo "loading $(cat "$archive.name") into the guest, once; this takes minutes"
  docker load --input "$archive" | cat
done
cd /mnt/project
xargs --null --arg-file=/mnt/arguments sh -c 'node dist/lib/cli/main.js "$@"; echo $? >/mnt/out/exit-code' sh 2>&1 | cat
`;

async function saveImages(folder: string, versions: string[], signal: AbortSignal): Promise<void> {
  await withEngine(signal, async (engine) => {
    const context = { engine, signal, say: console.log };
    for (const version of versions) {
      const image = await resolveNodeImage(context, { version, source: "packages" });
      // These two fill the cache of layers, which the guest gets a copy of.
      await workloadLayer(context, image);
      await registryImage(context, image);
      await engine.docker(["save", "--output", join(folder, `${version}.tar`), image.bootable], { signal });
      await writeFile(join(folder, `${version}.tar.name`), image.bootable);
    }
  });
}

/** Makes a disk with all that a run needs: this build, Node, kind, the images and the arguments. */
export async function packPayload(
  scratch: string,
  versions: string[],
  args: string[],
  signal: AbortSignal,
): Promise<string> {
  const at = (...parts: string[]): string => join(scratch, "payload", ...parts);
  for (const name of ["bin", "images", "project", "out/report"]) await mkdir(at(name), { recursive: true });
  await saveImages(at("images"), versions, signal);
  await cp(homePath("layers"), at("home/layers"), { recursive: true });
  await copyFile(process.execPath, at("bin/node"));
  await copyFile(await ensureKind(console.log, signal), at("bin/kind"));
  await exec("cp", ["--recursive", "-H", ...PROJECT_FILES, at("project")], { signal, cwd: packageRoot });
  // Of an option that is given twice, the last counts.
  const all = ["run", ...args, "--image-source=packages", "--report-dir=/mnt/out/report"];
  await writeFile(at("arguments"), all.join("\0"));
  await writeFile(at("run"), RUN);
  const disk = join(scratch, "payload.disk");
  await exec("mkfs.ext4", ["-q", "-d", at(), disk, "16G"], { signal, env: { PATH: searchPath() } });
  return disk;
}

/** Copies the guest's report into the folder. */
export async function unpackReport(disk: string, folder: string): Promise<void> {
  const options = { cwd: dirname(disk), env: { PATH: searchPath() } };
  // A guest that was switched off has its last writes in the journal.
  await exec("e2fsck", ["-p", "-E", "journal_only", disk], options);
  await exec("debugfs", ["-R", "rdump /out/report .", disk], options);
  await cp(join(options.cwd, "report"), folder, { recursive: true });
  console.log(`The guest's report is in ${folder}`);
}

export async function exitCodeOn(disk: string): Promise<string> {
  const exitCode = await exec("debugfs", ["-R", "cat /out/exit-code", disk], { env: { PATH: searchPath() } });
  if (!exitCode) throw new HostError("the guest stopped before its run ended", "Read its console above.");
  return exitCode.trim();
}
