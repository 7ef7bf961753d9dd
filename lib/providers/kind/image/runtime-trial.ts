import { InputError } from "../../../base/errors.js";
import { lastLines, nonEmptyLines } from "../../../base/text.js";
import type { Files, RuntimeFolder } from "./runtime-folder.js";
import type { ImageContext } from "./store.js";
import { withThrowAwayNode, type ThrowAwayNode } from "./throw-away.js";

export const STAGED_PROGRAMS = "/kind/runtime/bin";
export const STAGED_LIBRARIES = "/kind/runtime/lib";

/**
 * Moves the staged libraries into the folder $1, as a package would. A search path cannot serve instead, because runc
 * starts itself again with an empty environment. One mv moves all, because libc and its loader fit only each other.
 */
export const INSTALL_LIBRARIES = `mv --force ${STAGED_LIBRARIES}/* "$1"`;

const LIBRARY_FOLDER = `dirname "$(readlink -f "$(ldd /bin/sh | awk '$1 == "libc.so.6" { print $3 }')")"`;
const PLACE = 'readlink -f "$(command -v "$1" || echo "/usr/local/bin/$1")"';
const SAY_VERSION = '"$1" -v 2>/dev/null || "$1" --version';
const NODES_OWN = "/lib/systemd/systemd --version && bash -c 'ip -Version'";

/** The parts of glibc, which work only with those of the same build. */
const GLIBC = /^(ld-linux[\w-]*|lib(c|m|mvec|anl|dl|pthread|resolv|rt|util|nss_(compat|dns|files|hesiod)))\.so\.\d+$/;

/** A runtime whose programs have run in a node image. Its libraries are those that they load there. */
export interface TriedRuntime extends RuntimeFolder {
  /** Where the image keeps its libraries. */
  libraryFolder: string;
  /** Where each program goes: over the image's own, or else into /usr/local/bin. */
  places: Record<string, string>;
  /** What each program said of its version. */
  versions: Record<string, string>;
}

/** What `ldd` says of a program: the libraries that it loads, and those that are absent or too old. */
export function readLinkage(ldd: string): { loads: string[]; lacks: string[] } {
  const all = (pattern: RegExp): RegExpExecArray[] => [...ldd.matchAll(pattern)];
  const absent = all(/^\s*(\S+) => not found/gm).map(([, name = ""]) => name);
  const tooOld = all(/([^/\s]+): version `([^']+)' not found/g).map(([, name, version]) => `${name} with ${version}`);
  return { loads: all(/^\s*(\S+) => /gm).map(([, name = ""]) => name), lacks: [...new Set([...absent, ...tooOld])] };
}

/** The folder's libraries that a program calls for. The node keeps its glibc unless that is too old. */
export function librariesFor({ loads, lacks }: ReturnType<typeof readLinkage>, libraries: Files): string[] {
  const needsGlibc = lacks.some((lack) => lack.includes(" with GLIBC_")) && "libc.so.6" in libraries;
  return Object.keys(libraries).filter((name) => (GLIBC.test(name) ? needsGlibc : loads.includes(name)));
}

async function stage({ sh, copyIn }: ThrowAwayNode, files: Files, folder: string): Promise<void> {
  await sh('mkdir -p "$1"', [folder]);
  await Promise.all(Object.entries(files).map(([name, file]) => copyIn(file, `${folder}/${name}`)));
  await sh('chmod 755 "$1"/*', [folder]);
}

/** Installs what the programs load, and then what those libraries load. */
async function installLibraries(node: ThrowAwayNode, runtime: RuntimeFolder, libraryFolder: string): Promise<Files> {
  const installed: Files = {};
  for (;;) {
    const linkage = readLinkage((await node.sh(`ldd ${STAGED_PROGRAMS}/* 2>&1`)).stdout);
    const wanted = librariesFor(linkage, runtime.libraries).filter((name) => !(name in installed));
    if (wanted.length === 0) return installed;
    const more = Object.fromEntries(Object.entries(runtime.libraries).filter(([name]) => wanted.includes(name)));
    await stage(node, more, STAGED_LIBRARIES);
    await node.sh(INSTALL_LIBRARIES, [libraryFolder]);
    Object.assign(installed, more);
  }
}

async function askVersion({ sh }: ThrowAwayNode, name: string, file: string): Promise<string> {
  const staged = `${STAGED_PROGRAMS}/${name}`;
  const { lacks } = readLinkage((await sh('ldd "$1" 2>&1', [staged])).stdout);
  const fix = "Put the libraries that it was built for into the folder's lib/, or give a static build.";
  if (lacks.length > 0) throw new InputError(`${file} needs ${lacks.join(", ")}, which the node image lacks`, fix);
  const { exitCode, stdout, stderr } = await sh(SAY_VERSION, [staged], { patience: 30 });
  if (exitCode === 0) return nonEmptyLines(stdout).join(" ");
  throw new InputError(
    `${file} does not run in the node image: ${lastLines(stderr || stdout, 2) || `exit code ${exitCode}`}`,
    `It must be built for Linux with glibc, on the engine's architecture. ${fix}`,
  );
}

/** Runs each program in a throw-away container of the image. One that cannot run there is an InputError. */
export function tryRuntime(context: ImageContext, image: string, runtime: RuntimeFolder): Promise<TriedRuntime> {
  return withThrowAwayNode(context, image, async (node) => {
    const libraryFolder = (await node.sh(LIBRARY_FOLDER)).stdout.trim();
    await stage(node, runtime.programs, STAGED_PROGRAMS);
    const libraries = await installLibraries(node, runtime, libraryFolder);
    const own = await node.sh(NODES_OWN);
    if (own.exitCode !== 0) {
      throw new InputError(
        `the node's own programs do not run with ${Object.keys(libraries).join(", ")} from ${runtime.folder}: ${lastLines(own.stderr, 2)}`,
        "Take out the libraries that are older than the node's, and give libc only with its loader.",
      );
    }
    const versions: Record<string, string> = {};
    const places: Record<string, string> = {};
    for (const [name, file] of Object.entries(runtime.programs)) {
      versions[name] = await askVersion(node, name, file);
      places[name] = (await node.sh(PLACE, [name])).stdout.trim();
    }
    return { ...runtime, libraries, libraryFolder, places, versions };
  });
}
