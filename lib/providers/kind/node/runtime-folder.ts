import { statSync } from "node:fs";
import { basename, resolve } from "node:path";
import { globSync } from "tinyglobby";
import { InputError } from "../../../base/errors.js";
import { groupBy } from "../../../base/objects.js";
import { sha256 } from "../../../base/text.js";
import { fileSha256 } from "../image/archive.js";

const PROGRAMS = "{containerd,containerd-shim*,ctr,runc}";
/** Where a build, a release tarball and an unpacked package keep their programs. */
const PLACES = ["", "{,usr/,usr/local/}{bin,sbin}/"];

/** The programs that --runtime names. */
export interface RuntimeFolder {
  folder: string;
  /** Absolute paths. A program that is not among them stays as the image has it. */
  programs: string[];
  sha256: string;
}

export async function readRuntimeFolder(path: string): Promise<RuntimeFolder> {
  const fix = "Give a folder that holds containerd, containerd-shim-runc-v2, ctr or runc, directly or in bin/.";
  const found = statSync(path, { throwIfNoEntry: false });
  if (!found?.isDirectory())
    throw new InputError(`--runtime ${path} ${found ? "is not a folder" : "does not exist"}`, fix);
  const folder = resolve(path);
  const patterns = PLACES.map((place) => place + PROGRAMS);
  const files = globSync(patterns, { cwd: folder, absolute: true, expandDirectories: false }).sort();
  if (files.length === 0) throw new InputError(`--runtime ${path} holds no program of a container runtime`, fix);

  const programs = new Map<string, { file: string; hash: string }>();
  for (const [name, copies] of groupBy(files, (file) => basename(file))) {
    const [hash = "", other] = new Set(await Promise.all(copies.map(fileSha256)));
    if (other)
      throw new InputError(`--runtime ${path} holds different copies of ${name}: ${copies.join(", ")}`, "Keep one.");
    programs.set(name, { file: copies[0] ?? "", hash });
  }
  return {
    folder,
    programs: [...programs.values()].map(({ file }) => file),
    sha256: sha256(
      [...programs]
        .map(([name, { hash }]) => `${hash}  ${name}\n`)
        .sort()
        .join(""),
    ),
  };
}
