import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { stringify } from "yaml";
import type { KindConfig } from "../../../providers/kind/kind-config.js";
import { runKind } from "../../../providers/kind/kind.js";
import { withScratch } from "../../../providers/kind/engine/scratch.js";
import type { ImageContext } from "../../../providers/kind/image/store.js";
import type { KubernetesVersion } from "../../../model/version.js";

/** kind has no dry run, but it lists all that is wrong with a config before it creates anything, and this name is. */
const NO_NAME = "only a check";
const NAME_ERROR = new RegExp(`'${NO_NAME}' is not a valid cluster name[^\`]*\`[^\`]*\`(, )?`);

/** kind's words, if it refuses the config. */
export function askKind(
  context: ImageContext,
  config: KindConfig,
  release: KubernetesVersion,
  patience: number,
): Promise<string | undefined> {
  return withScratch(async (scratch) => {
    const [file, kubeconfig] = [join(scratch, "kind.yaml"), join(scratch, "kubeconfig")];
    await writeFile(file, stringify(config, { version: "1.1" }));
    const args = ["create", "cluster", "--name", NO_NAME, "--config", file, "--kubeconfig", kubeconfig];
    const { stderr } = await runKind(context, args, patience, { release });
    const words = /^ERROR: (?:failed to create cluster: )?(.*)/ms.exec(stderr)?.[1]?.trim() ?? "";
    if (words.includes("unable to decode config")) return words.replace(/\s+/g, " ");
    // Without the name among them, the errors are about the engine.
    return (NAME_ERROR.test(words) && words.replace(NAME_ERROR, "").replace(/^\[(.*)\]$/s, "$1")) || undefined;
  });
}
