// Puts programs on a node beside its own, ready for `usePrograms`.
import { statSync } from "node:fs";
import { InputError, KubeletError } from "../../../base/errors.js";
import { lastLines } from "../../../base/text.js";
import { GIVEN, noteDroppedFlags, PROGRAMS_FOLDER } from "../../../kubelet/programs.js";
import { fileSha256 } from "../image/archive.js";
import type { Files } from "../image/runtime-folder.js";
import { INSTALL_LIBRARIES, STAGED_LIBRARIES, type TriedRuntime } from "../image/runtime-trial.js";
import type { NodeContainer } from "./node-container.js";
import { readRuntimeConfig } from "./runtime.js";

/** They stay, as a package's do when it is rolled back. */
export async function installLibraries(node: NodeContainer, { libraries, libraryFolder }: TriedRuntime): Promise<void> {
  for (const [name, file] of Object.entries(libraries)) await node.copyIn(file, `${STAGED_LIBRARIES}/${name}`, 0o755);
  if (Object.keys(libraries).length > 0) await node.sh(INSTALL_LIBRARIES, libraryFolder);
}

/** Returns the folder on the node. */
export async function stagePrograms(node: NodeContainer, name: string, programs: Files): Promise<string> {
  const folder = `${PROGRAMS_FOLDER}/${name}`;
  await node.sh('rm -rf "$1"; mkdir -p "$1"', folder);
  for (const [program, file] of Object.entries(programs)) {
    await node.copyIn(file, `${folder}/${program}`, 0o755);
    const tried = await node.exec([`${folder}/${program}`, program.includes("shim") ? "-v" : "--version"]);
    if (tried.exitCode !== 0)
      throw new KubeletError(`${file} does not run on ${node.name}: ${lastLines(tried.stderr || tried.stdout, 2)}`);
  }
  const config = (await readRuntimeConfig(node)).withOciRuntimes(Object.keys(programs));
  if (config) await node.writeFile(`${folder}/config.toml`, config);
  if (programs.kubelet) await noteDroppedFlags(node, folder);
  return folder;
}

/** Stages a binary that a spec has named, once. */
export async function stageKubelet(node: NodeContainer, file: string): Promise<string> {
  const fix = "Give node.kubelet.replace() the path of a kubelet binary that runs on the node.";
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) throw new InputError(`${file} is not a file`, fix);
  const name = `${GIVEN}${(await fileSha256(file)).slice(0, 16)}`;
  const folder = `${PROGRAMS_FOLDER}/${name}`;
  if ((await node.exec(["test", "-e", `${folder}/.lacks`])).exitCode === 0) return folder;
  await node.sh('mkdir -p "$1"', folder);
  await node.copyIn(file, `${folder}/kubelet`, 0o755);
  const { stdout, stderr } = await node.exec(["timeout", "10", `${folder}/kubelet`, "--version"]);
  if (!/^Kubernetes v/m.test(stdout)) {
    await node.sh('rm -rf "$1"', folder);
    throw new InputError(`${file} did not answer --version as a kubelet does: ${lastLines(stdout + stderr, 1)}`, fix);
  }
  await noteDroppedFlags(node, folder);
  return folder;
}
