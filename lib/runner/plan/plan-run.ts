import { InputError } from "../../base/errors.js";
import { allows } from "../../model/access.js";
import { endOfLifeNotice, unprovenNotice, versionCatalogue } from "../../model/catalogue.js";
import type { KubernetesVersion } from "../../model/version.js";
import { grantedAccess, whyBeyondAccess, type ExistingOptions } from "../../providers/existing/target.js";
import { withEngine } from "../../providers/kind/engine/engine.js";
import { resolveNodeImage } from "../../providers/kind/image/node-image.js";
import { namedTargets } from "../../providers/kind/target.js";
import { accessOf, innermost } from "../../sdk/declare/requirements.js";
import type { DeclaredSpec } from "../lane-child/protocol.js";
import { titleWarnings } from "../schedule/known-bugs-warnings.js";
import { discoverSpecs, emptyFileWarnings } from "../lane-host/lane-process.js";
import type { RunOptions } from "../options.js";
import { makePlan, type Plan } from "./plan.js";
import { select } from "./select.js";

const PLANNING_GRACE_MS = 5000;

/** Planning is short, and a run that is interrupted during it still owes its reports. Only a step that hangs is ended. */
function afterGrace(signal: AbortSignal): AbortSignal {
  const late = new AbortController();
  const start = (): void => void setTimeout(() => late.abort(signal.reason), PLANNING_GRACE_MS).unref();
  if (signal.aborted) start();
  else signal.addEventListener("abort", start);
  return late.signal;
}

function assertSomeMayRun(selected: DeclaredSpec[], existing: ExistingOptions): void {
  const needed = selected.map(({ requirements }) => accessOf(requirements));
  if (needed.some((access) => allows(grantedAccess(existing), access))) return;
  const least = needed.includes("host") ? "host" : "exclusive";
  throw new InputError(
    `no selected spec may run on this cluster: "${selected[needed.indexOf(least)]?.title}" ${whyBeyondAccess(least)}`,
    'Select other specs. One of your own runs here if it declares `access: "pods"` in useNode().',
  );
}

export function versionOfImage(image: string, { mirror }: RunOptions, signal: AbortSignal): Promise<KubernetesVersion> {
  return withEngine(
    signal,
    async (engine) => (await resolveNodeImage({ engine, signal, say: console.error, mirror }, { image })).version,
  );
}

/** A file of known bugs may serve runs of the built-in specs too, so those are loaded before a title is called wrong. */
async function unmatchedTitles(
  { knownBugs, specFiles }: RunOptions,
  declared: DeclaredSpec[],
  signal: AbortSignal,
): Promise<string[]> {
  const warnings = titleWarnings(knownBugs, declared);
  if (warnings.length === 0 || !specFiles) return warnings;
  return titleWarnings(knownBugs, [...declared, ...(await discoverSpecs(undefined, afterGrace(signal)))]);
}

/** Checks the options and plans the run. It creates nothing, and needs an engine only to read the version of --image. */
export async function planRun(
  options: RunOptions,
  signal: AbortSignal,
  imageVersion = (image: string): KubernetesVersion | Promise<KubernetesVersion> =>
    versionOfImage(image, options, signal),
): Promise<Plan> {
  const { existing, specFiles } = options;
  const declared = await discoverSpecs(specFiles, afterGrace(signal));
  const chosen = await select(declared, options, afterGrace(signal));
  const forBothSides = chosen.filter(({ requirements }) => innermost(requirements, "sides"));
  const selected = chosen.filter((spec) => !forBothSides.includes(spec));
  const isOnlyForBothSides = selected.length === 0;
  if (existing && !isOnlyForBothSides) assertSomeMayRun(selected, existing);
  const { targets, notes, warnings } = existing
    ? await (await import("../../providers/existing/discover.js")).discoverTargets(existing, signal)
    : { targets: await namedTargets(options, imageVersion), notes: [], warnings: [] };
  const plan = makePlan(selected, targets, options);
  const unproven = unprovenNotice(...plan.targets.map(({ version }) => version));
  // No later release has packages.
  const hasChoice = targets.length === 0 && options.imageSource !== "packages";
  const takesDefault = hasChoice && plan.targets.some(({ id }) => id === versionCatalogue().default);
  const endOfLife = takesDefault ? endOfLifeNotice(new Date()) : undefined;
  return {
    ...plan,
    // A side of a qualification still has its surface recorded.
    targets: isOnlyForBothSides ? targets : plan.targets,
    forBothSides,
    isOnlyForBothSides,
    notes: [...notes, ...(endOfLife ? [endOfLife] : [])],
    warnings: [
      ...warnings,
      ...emptyFileWarnings(specFiles, declared),
      ...(await unmatchedTitles(options, declared, signal)),
      ...(unproven ? [unproven] : []),
    ],
  };
}
