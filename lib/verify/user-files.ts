import { InputError } from "../base/errors.js";
import { mergePatch, type PlainObject } from "../base/objects.js";
import { recogniseFile, type UserFile } from "./file-forms.js";
import { checkKindFile, decodeKindFile } from "./kind-file.js";
import { unreadable } from "./limits.js";
import { readSource } from "./source.js";

/** Reads a kind or kubelet config in any of its forms. The path "-" is standard input. */
export async function readUserFile(path: string, signal?: AbortSignal): Promise<UserFile> {
  return recogniseFile(await readSource(path, signal));
}

/** The settings of a kubelet config, without its kind and apiVersion. */
export async function readKubeletConfigFile(path: string): Promise<PlainObject> {
  const { name, cluster, kubeletConfigs } = await readUserFile(path);
  if (cluster) throw new InputError(`${name} is a kind config, not a kubelet config`, "Give it with --kind-config.");
  const layers = kubeletConfigs.map((config) => config.without("kind", "apiVersion").value as PlainObject);
  return layers.reduce(mergePatch, {});
}

/** A kind config that kind accepts, with its patches still as strings. */
export async function readKindConfigFile(path: string): Promise<PlainObject> {
  const { name, cluster } = await readUserFile(path);
  if (!cluster)
    throw new InputError(`${name} is a kubelet config, not a kind config`, "Give it with --kubelet-config.");
  const [refusal] = checkKindFile(cluster);
  if (refusal) throw unreadable(name, refusal.at.line, refusal.message, refusal.fix);
  return decodeKindFile(cluster);
}
