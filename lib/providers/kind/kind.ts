import { writeFile } from "node:fs/promises";
import { stringify } from "yaml";
import { tryExec, type ExecOptions, type ExecResult } from "../../base/exec.js";
import { ensureKind } from "./engine/kind-install.js";
import type { ImageContext } from "./image/store.js";
import type { KubernetesVersion } from "../../model/version.js";
import type { KindConfig } from "./kind-config.js";
import { clusterPath, forgetCreator, recordCreator } from "./ownership.js";

export const KIND_NETWORK = "kind";

export async function runKind(
  { engine, signal, say }: ImageContext,
  args: string[],
  patience: number,
  { release, ...observers }: Pick<ExecOptions, "onStart" | "onOutput"> & { release?: KubernetesVersion } = {},
): Promise<ExecResult> {
  const kind = await ensureKind(say, signal, release);
  const env = { ...engine.env, KIND_EXPERIMENTAL_PROVIDER: "docker", KIND_EXPERIMENTAL_DOCKER_NETWORK: undefined };
  return tryExec(kind, args, { env, signal, patience, ...observers });
}

export function kubeconfigOf(cluster: string): string {
  return clusterPath(cluster, "kubeconfig");
}

/** A failed cluster is retained for its evidence. kind's --wait is no use: it ignores workers and exits 0 on time-out. */
export async function kindCreate(
  context: ImageContext,
  name: string,
  config: KindConfig,
  { patience, ...options }: { patience: number; onOutput: ExecOptions["onOutput"]; release?: KubernetesVersion },
): Promise<ExecResult> {
  const file = clusterPath(name, "kind.yaml");
  await writeFile(file, stringify(config, { version: "1.1" }));
  const args = ["create", "cluster", "--name", name, "--config", file, "--kubeconfig", kubeconfigOf(name), "--retain"];
  const result = await runKind(context, args, patience, { ...options, onStart: (pid) => recordCreator(name, pid) });
  if (result.exitCode !== -1) await forgetCreator(name);
  return result;
}
