import { InputError } from "../base/errors.js";
import type { SideName } from "../model/sides.js";
import type { Verdict } from "../model/verdict.js";
import { readAcceptances } from "../commands/qualify/accept.js";
import { runQualification, type SideRequest } from "../commands/qualify/qualify.js";
import type { BuiltInTitles } from "../commands/qualify/retired.js";
import type { Selector } from "../commands/qualify/side.js";
import { readSideSource, type SideSource } from "../commands/qualify/source.js";
import { chooseReportFolder } from "../report/store/folder.js";
import { publish } from "../report/store/publish.js";
import { discoverSpecs } from "../runner/lane-host/lane-process.js";
import type { DeclaredSpec } from "../runner/lane-child/protocol.js";
import type { RunOptions } from "../runner/options.js";
import { select, specId } from "../runner/plan/select.js";
import { selectTitles } from "../runner/plan/select-titles.js";
import type { RunFiles } from "../config/run-files.js";
import { parseRunOptions, type RawRunOptions } from "./options/run.js";
import { flagOf } from "./options/values.js";

/** What one side may have of its own, in place of the option of that name. */
const OWN = ["kubelet", "runtime", "kubeletConfig"] as const;
type OwnOptions = Pick<RawRunOptions, (typeof OWN)[number]>;

export interface RawQualifyOptions
  extends RawRunOptions, Partial<Record<`${SideName}${Capitalize<(typeof OWN)[number]>}`, string>> {
  baseline: string;
  candidate: string;
  accept?: string;
}

/** A side as the command line names it. */
interface NamedSide {
  name: SideName;
  source: SideSource;
  own: OwnOptions;
}

const NO_FILES = { kubeletConfig: undefined, kindConfig: undefined };

function namedSide(name: SideName, raw: RawQualifyOptions): NamedSide {
  const own = {
    kubelet: raw[`${name}Kubelet`],
    runtime: raw[`${name}Runtime`],
    kubeletConfig: raw[`${name}KubeletConfig`],
  };
  return { name, source: readSideSource(`--${name}`, raw[name]), own };
}

/** The side's own options that were given, by their flags. */
function ownFlags({ name, own }: NamedSide): [flag: string, value: string][] {
  return OWN.flatMap((option): [string, string][] => {
    const value = own[option];
    return value === undefined ? [] : [[flagOf(option).replace("--", `--${name}-`), value]];
  });
}

function configOptions(raw: RawRunOptions): Record<string, string | undefined> {
  return { "--kubelet-config": raw.kubeletConfig, "--kind-config": raw.kindConfig };
}

function argsOf(options: [flag: string, value: string | undefined][]): string[] {
  return options.flatMap(([flag, value]) => (value === undefined ? [] : [flag, value]));
}

function refuseIdleOwnOptions(side: NamedSide): void {
  const { name, source, own } = side;
  const flags = ownFlags(side);
  const [empty] = flags.find(([, value]) => value.trim() === "") ?? [];
  if (empty) throw new InputError(`${empty} is empty`, "Give it a value, or leave it out.");
  if (flags[0] && "folder" in source) {
    throw new InputError(
      `${flags[0][0]} is for a side that is run, and the ${name} is a stored folder`,
      `Leave it out, or name a version or an image as the ${name}.`,
    );
  }
  if (own.kubelet !== undefined && "kubelet" in source) {
    throw new InputError(
      `--${name} and --${name}-kubelet each name a binary`,
      `Give only one, or name with --${name} the version or the image that the binary is to run in.`,
    );
  }
}

function refuseIdleOptions(raw: RawQualifyOptions, sides: NamedSide[]): void {
  sides.forEach(refuseIdleOwnOptions);
  const run = sides.filter(({ source }) => !("folder" in source));
  if ((raw.imageSource ?? "auto") !== "auto" && run.every(({ source }) => "image" in source)) {
    throw new InputError("--image-source is for a side that is a version, and neither is", "Leave it out.");
  }
  const [idle] =
    Object.entries({ ...configOptions(raw), "--runtime": raw.runtime }).find(([, value]) => value !== undefined) ?? [];
  if (idle && run.length === 0) {
    throw new InputError(
      `${idle} is for a side that is run, and both are stored folders`,
      "Leave it out, or name a version or an image as a side.",
    );
  }
  const replaced = OWN.find((option) => raw[option] !== undefined && run.every(({ own }) => own[option] !== undefined));
  if (replaced)
    throw new InputError(`${flagOf(replaced)} is for no side, since each that is run has its own`, "Leave it out.");
  const files = [...Object.entries({ ...configOptions(raw), "--accept": raw.accept }), ...sides.flatMap(ownFlags)];
  const piped = files.flatMap(([name, file]) => (file === "-" ? name : []));
  if (piped.length > 1) {
    throw new InputError(`${piped.join(" and ")} each name standard input`, "Give files to all but one of them.");
  }
}

async function readSide(
  { source, own }: NamedSide,
  raw: RawRunOptions,
  shared: RunFiles | undefined,
): Promise<SideRequest> {
  if ("folder" in source) return source.folder;
  const target =
    "image" in source
      ? { ...source, imageSource: undefined }
      : "version" in source
        ? { kubernetes: source.version }
        : source;
  const programs = { kubelet: own.kubelet, runtime: own.runtime ?? raw.runtime };
  const options = await parseRunOptions({ ...raw, ...programs, ...target, ...NO_FILES });
  const files =
    own.kubeletConfig === undefined
      ? undefined
      : await (
          await import("../config/run-files.js")
        ).readRunFiles({ kubeletConfig: own.kubeletConfig }, shared?.kindConfig);
  const configs = configOptions({ ...raw, kubeletConfig: own.kubeletConfig ?? raw.kubeletConfig });
  const warnings = await Promise.all([shared, files].map(async (each) => (await each?.warnings(options)) ?? []));
  return {
    ...options,
    kindConfig: shared?.kindConfig,
    kubeletConfig: (files ?? shared)?.kubeletConfig,
    hasOwnConfig: files !== undefined,
    fileWarnings: [...(options.fileWarnings ?? []), ...warnings.flat()],
    rerunArgs: [...options.rerunArgs, ...argsOf(Object.entries(configs))],
    // Without a surface there is no verdict, however few specs are selected.
    surface: true,
  };
}

/** An error names the options of `run`, so it must say whose they are. */
function sideRequest(side: NamedSide, raw: RawRunOptions, shared: RunFiles | undefined): Promise<SideRequest> {
  return readSide(side, raw, shared).catch((error: unknown) => {
    const isOwn = error instanceof InputError && ownFlags(side).length > 0;
    throw isOwn ? new InputError(`for the ${side.name}, ${error.message}`, error.fix) : error;
  });
}

/** Reads the configs once for both sides, as a pipe allows. Each side has its own image, whatever a kind config names. */
async function readSharedFiles(raw: RawRunOptions): Promise<RunFiles | undefined> {
  if (raw.kindConfig === undefined && raw.kubeletConfig === undefined) return undefined;
  const files = await (await import("../config/run-files.js")).readRunFiles(raw);
  const nodes = files.kindConfig?.nodes ?? [];
  const images = [...new Set(nodes.flatMap(({ image }) => image ?? []))];
  if (images.length === 0) return files;
  const warning = `--kind-config names the image ${images.join(" and ")}, but each side boots its own`;
  return {
    ...files,
    kindConfig: { ...files.kindConfig, nodes: nodes.map((node) => ({ ...node, image: undefined })) },
    warnings: async (target) => [warning, ...(await files.warnings(target))],
  };
}

function titlesById(specs: DeclaredSpec[]): Map<string, string> {
  return new Map(specs.map((spec) => [specId(spec), spec.title]));
}

/** Loading the suites takes seconds, so it is done at most once, and only if they are asked about. */
function lazily<T>(make: () => Promise<T>): () => Promise<T> {
  let made: Promise<T> | undefined;
  return () => (made ??= make());
}

function selectorOf(options: RunOptions, declared: () => Promise<DeclaredSpec[]>, signal: AbortSignal): Selector {
  const { grep, skip, labels, specFiles } = options;
  return async (stored) => {
    const isByDeclaration = specFiles !== undefined || labels.length > 0;
    if (!isByDeclaration && grep.length + skip.length === 0) return new Set(stored.keys());
    // A stored spec may have had another title or no labels, so it is selected as this release declares it.
    const today = titlesById(await select(await declared(), { grep: [], skip: [], labels }, signal));
    const declaredTitles = new Set(today.values());
    const titles = [...stored]
      .filter(([id, title]) => !isByDeclaration || today.has(id) || declaredTitles.has(title))
      .map(([id, title]) => ({ id, title: today.get(id) ?? title }));
    const chosen = await selectTitles(
      titles.map(({ title }) => title),
      { grep, skip },
      signal,
    );
    const isNamed = (id: string, patterns: RegExp[]): boolean => patterns.some(({ source }) => source === id);
    const kept = titles.filter(({ id, title }) => (chosen.has(title) || isNamed(id, grep)) && !isNamed(id, skip));
    return new Set(kept.map(({ id }) => id));
  };
}

export async function qualify(raw: RawQualifyOptions, signal: AbortSignal): Promise<Verdict> {
  const baseline = namedSide("baseline", raw);
  const candidate = namedSide("candidate", raw);
  refuseIdleOptions(raw, [baseline, candidate]);
  const common = await parseRunOptions({ ...raw, ...NO_FILES });
  const files = await readSharedFiles(raw);
  const folder = chooseReportFolder(raw.reportDir);
  const builtIn = lazily(() => discoverSpecs(undefined, signal));
  const declared = common.specFiles ? lazily(() => discoverSpecs(common.specFiles, signal)) : builtIn;
  const builtInTitles: BuiltInTitles = async () => titlesById(await builtIn());
  const request = {
    baseline: await sideRequest(baseline, raw, files),
    candidate: await sideRequest(candidate, raw, files),
    select: selectorOf(common, declared, signal),
    builtInTitles,
    rules: { strict: common.strict, acceptances: raw.accept === undefined ? [] : await readAcceptances(raw.accept) },
    folder,
    rerunArgs: [
      "--baseline",
      raw.baseline,
      "--candidate",
      raw.candidate,
      ...[baseline, candidate].flatMap(ownFlags).flat(),
      ...common.rerunArgs,
      ...argsOf(Object.entries(configOptions(raw))),
    ],
  };
  return publish(folder, await runQualification(request, signal));
}
