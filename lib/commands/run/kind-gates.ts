import { readFileSync } from "node:fs";
import { isPlainObject } from "../../base/objects.js";
import { fixturePath } from "../../base/paths.js";
import type { NodeImage } from "../../providers/kind/image/node-image.js";
import type { ImageContext } from "../../providers/kind/image/store.js";
import { withThrowAwayNode } from "../../providers/kind/image/throw-away.js";
import { gatesInHelp } from "../../kubelet/help.js";
import type { KubeletSettings } from "../../kubelet/settings.js";
import type { PlannedSpec } from "../../runner/plan/plan.js";
import type { KindTarget } from "../../providers/kind/target.js";

/** A kubelet sets the gates of its command line before it reads its file, so this ends at one or the other. */
const ASK = 'kubelet --feature-gates="$1" --config=/absent 2>&1';

/** The gates that settings give a value, each as "Name=true". */
export function gatesOf({ kubelet, flags = [] }: KubeletSettings): string[] {
  const inFile = Object.entries(isPlainObject(kubelet?.featureGates) ? kubelet.featureGates : {});
  return [
    ...inFile.flatMap(([gate, value]) => (typeof value === "boolean" ? `${gate}=${value}` : [])),
    ...flags.flatMap((flag) => /^--feature-gates=(.+)/.exec(flag)?.[1]?.split(",") ?? []),
  ];
}

/** A name that no release has had is a mistake in the spec, which must not pass for a skip. */
function hasEverExisted(gate: string): boolean {
  return Object.hasOwn(JSON.parse(readFileSync(fixturePath("kubelet-facts", "gates.json"), "utf8")) as object, gate);
}

/** Why a spec cannot have a gate's setting, going by what the kubelet answered to it. */
export function gateObstacle(setting: string, answer: string): string | undefined {
  const [gate = "", value] = setting.split("=");
  const needs = `needs the feature gate ${gate} set to ${value}`;
  const lockedTo = /feature is locked to (\w+)/.exec(answer)?.[1];
  if (lockedTo) return `${needs}, and this kubelet has it locked to ${lockedTo}`;
  const isRemoved = answer.includes("unrecognized feature gate") && hasEverExisted(gate);
  return isRemoved
    ? `${needs}, and this kubelet does not have that gate: it has been removed, or not yet added`
    : undefined;
}

/** Lends a shell beside the kubelet under test, which does not run. */
function besideKubelet<T>(
  context: ImageContext,
  image: NodeImage,
  { kubelet }: KindTarget,
  use: (ask: (script: string, args?: string[]) => Promise<string>) => Promise<T>,
): Promise<T> {
  return withThrowAwayNode(context, image.bootable, async ({ sh, copyIn }) => {
    if (kubelet) {
      await copyIn(kubelet.file, "/kind/kubelet");
      await sh('install /kind/kubelet "$(command -v kubelet)"');
    }
    return use(async (script, args = []) => (await sh(script, args, { patience: 60 })).stdout);
  });
}

/** The gates that the kubelet under test lets one set, each with its default. */
export function settableGates(
  context: ImageContext,
  image: NodeImage,
  target: KindTarget,
): Promise<Record<string, boolean>> {
  return besideKubelet(context, image, target, async (ask) => gatesInHelp(await ask("kubelet --help 2>&1")));
}

/** The specs that need a gate which the kubelet under test has locked or lacks, each with the reason. */
export async function specsWithoutGates(
  context: ImageContext,
  image: NodeImage,
  target: KindTarget,
  specs: PlannedSpec[],
): Promise<Map<PlannedSpec, string>> {
  const settings = new Set(specs.flatMap(({ requirements }) => gatesOf(requirements.settings)));
  const obstacles = new Map<string, string | undefined>();
  if (settings.size > 0) {
    await besideKubelet(context, image, target, async (ask) => {
      for (const setting of settings) obstacles.set(setting, gateObstacle(setting, await ask(ASK, [setting])));
    });
  }
  return new Map(
    specs.flatMap((spec) => {
      const obstacle = gatesOf(spec.requirements.settings)
        .map((setting) => obstacles.get(setting))
        .find(Boolean);
      return obstacle ? [[spec, obstacle] as const] : [];
    }),
  );
}
