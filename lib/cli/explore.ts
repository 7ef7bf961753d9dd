import { randomInt } from "node:crypto";
import { InputError } from "../base/errors.js";
import { executeExploration } from "../commands/explore/execute.js";
import { unprovenNotice, versionCatalogue } from "../model/catalogue.js";
import { verdictOf, type Verdict } from "../model/verdict.js";
import { namedTargets, targetOfVersion } from "../providers/kind/target.js";
import { chooseReportFolder, openReporter } from "../report/record/reporter.js";
import { versionOfImage } from "../runner/plan/plan-run.js";
import { parseRunOptions, type RawRunOptions } from "./options/run.js";

export interface RawExploreOptions extends RawRunOptions {
  minutes?: string;
  seed?: string;
}

function minutesOf(text = "10"): number {
  if (Number(text) > 0 && Number(text) <= 1440) return Number(text);
  throw new InputError(`--minutes cannot be "${text}"`, "Give a number above 0 and up to 1440, such as 10.");
}

/** An empty seed, as an unset CI input gives, is no seed. */
function seedOf(text = ""): string {
  if (/^[\w.-]{0,64}$/.test(text.trim())) return text.trim() || String(randomInt(1e9));
  throw new InputError(`--seed cannot be "${text}"`, "Give a number or one word, such as 42 or 2027-01-31.");
}

export async function explore(raw: RawExploreOptions, signal: AbortSignal): Promise<Verdict> {
  if (raw.kubeconfig !== undefined)
    throw new InputError(
      "explore restarts kubelets and kills containers, so it runs only on kind clusters of its own",
      "Remove --kubeconfig. To explore your own settings, give them with --kubelet-config.",
    );
  const [minutes, seed] = [minutesOf(raw.minutes), seedOf(raw.seed)];
  const options = await parseRunOptions(raw);
  const named = await namedTargets(options, (image) => versionOfImage(image, options, signal));
  const targets = named.length > 0 ? named : [targetOfVersion(versionCatalogue().default, options.imageSource)];
  const unproven = unprovenNotice(...targets.map(({ version }) => version));
  const warnings = [...(options.fileWarnings ?? []), ...(unproven ? [unproven] : [])];
  const reporter = await openReporter({ folder: chooseReportFolder(raw.reportDir) });
  return verdictOf(await executeExploration({ targets, minutes, seed, warnings }, options, reporter, signal));
}
