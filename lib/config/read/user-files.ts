import { InputError } from "../../base/errors.js";
import { mergePatch, type PlainObject } from "../../base/objects.js";
import { readTextFile, unreadable } from "../../parse/text-file.js";
import { checkContainerdPatches } from "../checks/containerd.js";
import { recogniseFile, type UserFile } from "./file-forms.js";
import { isError, lineOf } from "../diagnostic.js";
import { checkKindFile, decodeKindFile } from "../kind/file.js";
import { readPatches } from "../kind/patches.js";

/** Reads a kind or kubelet config in any of its forms. The path "-" is standard input. */
export async function readUserFile(path: string, signal?: AbortSignal): Promise<UserFile> {
  return recogniseFile(await readTextFile(path, { signal }));
}

/** The settings of a kubelet config, without its kind and apiVersion. */
export function kubeletConfigOf({ name, cluster, kubeletConfigs }: UserFile): PlainObject {
  if (cluster) throw new InputError(`${name} is a kind config, not a kubelet config`, "Give it with --kind-config.");
  const layers = kubeletConfigs.map((config) => config.without("kind", "apiVersion").value as PlainObject);
  return layers.reduce(mergePatch, {});
}

/** A kind config that kind accepts. Each merge patch is one document, written as JSON. */
export function kindConfigOf({ name, cluster, budget }: UserFile): PlainObject {
  if (!cluster)
    throw new InputError(`${name} is a kubelet config, not a kind config`, "Give it with --kubelet-config.");
  const refusals = [...checkKindFile(cluster), ...checkContainerdPatches(cluster)];
  const owners = [cluster, ...(cluster.at("nodes")?.items.filter(({ isMap }) => isMap) ?? [])];
  const patches = owners.map((owner) => readPatches(owner, budget, refusals).filter(({ operations }) => !operations));
  const refusal = refusals.find(isError);
  if (refusal) throw unreadable(name, lineOf(refusal), refusal.message, refusal.fix);
  const config = decodeKindFile(cluster);
  for (const [index, owner] of [config, ...((config.nodes ?? []) as PlainObject[])].entries()) {
    if (owner.kubeadmConfigPatches)
      owner.kubeadmConfigPatches = patches[index]!.map(({ header }) => JSON.stringify(header.value));
  }
  return config;
}
