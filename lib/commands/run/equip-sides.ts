// Lays both sides of a qualification ready on the workers of one cluster.
import { join } from "node:path";
import { canonicalJson } from "../../base/text.js";
import { baseSettings, userFields } from "../../config/user-settings.js";
import { listedFlags } from "../../kubelet/help.js";
import { type SideName, type SidePart } from "../../model/sides.js";
import { withScratch } from "../../providers/kind/engine/scratch.js";
import { resolveNodeImage, type NodeImage } from "../../providers/kind/image/node-image.js";
import type { Files } from "../../providers/kind/image/runtime-folder.js";
import { tryRuntime } from "../../providers/kind/image/runtime-trial.js";
import { withThrowAwayNode } from "../../providers/kind/image/throw-away.js";
import type { KindNodeAccess } from "../../providers/kind/node/node-container.js";
import { installLibraries, stagePrograms } from "../../providers/kind/node/staging.js";
import { recordOfSides, type SideOptions, type SidesOptions } from "../../runner/options.js";
import type { StagedSide, StagedSides } from "../../sdk/handles/sides.js";
import type { KindContext } from "./kind-steps.js";

const RUNTIME_PROGRAMS = ["containerd", "containerd-shim-runc-v2", "ctr", "runc"];

/** Two lines: the hash of the kubelet that a folder gives, and that of its runtime. A copy of the node's own is dropped. */
const IDENTIFY = `
  cd "$1"; shift
  for name; do [ ! -e "$name" ] || ! cmp --silent "$name" "$(command -v "$name")" || rm "$name"; done
  if [ -e kubelet ]; then sha256sum <kubelet; else sha256sum <"$(command -v kubelet)"; fi
  find . -type f ! -name kubelet ! -name '.*' | sort | xargs --no-run-if-empty sha256sum | sha256sum`;

/** Copies out of a side's image what the cluster's image has otherwise. Of a release, only the kubelet is in question. */
async function programsOf(
  context: KindContext,
  { target, runtime }: SideOptions,
  cluster: NodeImage,
  scratch: string,
): Promise<Files> {
  const own: Files = { ...runtime?.programs, ...(target.kubelet && { kubelet: target.kubelet.file }) };
  const image = await resolveNodeImage(context, target.request);
  const names = ["kubelet", ...("image" in target.request ? RUNTIME_PROGRAMS : [])].filter((name) => !own[name]);
  if (image.bootable === cluster.bootable || names.length === 0) return own;
  await withThrowAwayNode(context, image.bootable, async (node) => {
    for (const name of names) {
      const path = (await node.sh('command -v "$1"', [name])).stdout.trim();
      if (path) await node.copyOut(path, (own[name] = join(scratch, name)));
    }
  });
  return own;
}

export async function equipSides(
  context: KindContext,
  sides: SidesOptions,
  { target: { id }, image }: { target: { id: string }; image: NodeImage },
  nodes: KindNodeAccess[],
): Promise<StagedSides> {
  const { kindConfig, realTime } = context.options;
  const flags = await listedFlags(nodes[0]!.shell);
  const stage = (name: SideName): Promise<{ side: StagedSide; parts: Record<SidePart, string> }> =>
    withScratch(async (scratch) => {
      const { label, target, kubeletConfig } = sides[name];
      const tried = sides[name].runtime && (await tryRuntime(context, image.bootable, sides[name].runtime));
      const programs = await programsOf(context, sides[name], image, scratch);
      const [[folder = "", kubelet = "", runtime = ""] = []] = await Promise.all(
        nodes.map(async ({ shell }) => {
          if (tried) await installLibraries(shell, tried);
          const staged = await stagePrograms(shell, name, programs);
          return [staged, ...(await shell.sh(IDENTIFY, staged, ...RUNTIME_PROGRAMS)).split("\n")];
        }),
      );
      const fields = userFields({ kindConfig, kubeletConfig });
      const settings = baseSettings(fields, realTime, flags);
      return {
        side: { label, version: target.version.toString(), programs: folder, settings },
        parts: { kubelet, runtime, config: canonicalJson(fields) },
      };
    });
  const [baseline, candidate] = [await stage("baseline"), await stage("candidate")];
  const differIn = (["kubelet", "runtime", "config"] as const).filter(
    (part) => baseline.parts[part] !== candidate.parts[part],
  );
  context.emit({ type: "target-updated", target: { id, sides: { ...recordOfSides(sides), differIn } } });
  return { baseline: baseline.side, candidate: candidate.side, differIn };
}
