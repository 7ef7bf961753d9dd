import { realpathSync, statSync } from "node:fs";
import { basename, relative, sep } from "node:path";
import { globSync } from "tinyglobby";
import { InputError } from "../../../base/errors.js";
import { groupBy } from "../../../base/objects.js";
import { sha256 } from "../../../base/text.js";
import { fileSha256 } from "./archive.js";

/** Where a build, a release tarball and an unpacked package keep their files. */
const PROGRAM_PLACES = ["*", "{,usr/,usr/local/}{bin,sbin}/*"];
const LIBRARY_PLACES = ["*.so*", "{,usr/,usr/local/}{lib,lib64}/{,*-linux-gnu/}*.so*"];

const PROGRAM = /^(containerd|containerd-shim(-[\w-]+)?|ctr|runc|crun)$/;
/** The releases of runc and crun are single files, such as runc.amd64 and crun-1.28-linux-amd64. */
const RELEASE_FILE = /^(runc(?=\.(amd64|arm64)$)|crun(?=-[\d.]+-linux-(amd64|arm64)(-disable-systemd)?$))/;
const LIBRARY = /\.so(\.\d+)*$/;

/** Local files, by the name that each has on a node. */
export type Files = Record<string, string>;

/** A folder with the programs of a container runtime, as --runtime names one. */
export interface RuntimeFolder {
  folder: string;
  /** A program that is not among them stays as the image has it. */
  programs: Files;
  libraries: Files;
  /** The folder's other programs, for which a node has no use. */
  leftOut: string[];
  sha256: string;
}

function programName(file: string): string {
  return RELEASE_FILE.exec(basename(file))?.[0] ?? basename(file);
}

function filesIn(folder: string, patterns: string[]): string[] {
  return globSync(patterns, { cwd: folder, absolute: true, expandDirectories: false }).sort();
}

async function oneOfEach(
  path: string,
  files: string[],
  nameOf: (file: string) => string,
): Promise<{ files: Files; sums: string[] }> {
  const found = { files: {} as Files, sums: [] as string[] };
  for (const [name, copies] of groupBy(files, nameOf)) {
    const [hash, other] = new Set(await Promise.all(copies.map(fileSha256)));
    if (other)
      throw new InputError(`--runtime ${path} holds different copies of ${name}: ${copies.join(", ")}`, "Keep one.");
    found.files[name] = copies[0] ?? "";
    found.sums.push(`${hash}  ${name}\n`);
  }
  return found;
}

export async function readRuntimeFolder(path: string): Promise<RuntimeFolder> {
  const fix = "Give a folder that holds containerd, containerd-shim-runc-v2, ctr, runc or crun, directly or in bin/.";
  const found = statSync(path, { throwIfNoEntry: false });
  if (!found?.isDirectory())
    throw new InputError(`--runtime ${path} ${found ? "is not a folder" : "does not exist"}`, fix);
  const folder = realpathSync(path);
  const files = filesIn(folder, PROGRAM_PLACES).filter((file) => !LIBRARY.test(file));
  const known = files.filter((file) => PROGRAM.test(programName(file)));
  if (known.length === 0) throw new InputError(`--runtime ${path} holds no program of a container runtime`, fix);

  // An absolute link in an unpacked package leads to this machine's own library.
  const isOwnLibrary = (file: string): boolean => LIBRARY.test(file) && realpathSync(file).startsWith(folder + sep);
  const programs = await oneOfEach(path, known, programName);
  const libraries = await oneOfEach(path, filesIn(folder, LIBRARY_PLACES).filter(isOwnLibrary), basename);
  return {
    folder,
    programs: programs.files,
    libraries: libraries.files,
    leftOut: files
      .filter((file) => !known.includes(file) && (statSync(file).mode & 0o111) !== 0)
      .map((file) => relative(folder, file)),
    sha256: sha256([...programs.sums, ...libraries.sums].sort().join("")),
  };
}
