import { InputError } from "../base/errors.js";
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

export interface RawQualifyOptions extends RawRunOptions {
  baseline: string;
  candidate: string;
  accept?: string;
}

const NO_FILES = { kubeletConfig: undefined, kindConfig: undefined };

function configOptions(raw: RawRunOptions): Record<string, string | undefined> {
  return { "--kubelet-config": raw.kubeletConfig, "--kind-config": raw.kindConfig };
}

function refuseIdleOptions(raw: RawQualifyOptions, sides: SideSource[]): void {
  if ((raw.imageSource ?? "auto") !== "auto" && !sides.some((side) => "version" in side)) {
    throw new InputError("--image-source is for a side that is a version, and neither is", "Leave it out.");
  }
  const [idle] =
    Object.entries({ ...configOptions(raw), "--runtime": raw.runtime }).find(([, value]) => value !== undefined) ?? [];
  if (idle && sides.every((side) => "folder" in side)) {
    throw new InputError(
      `${idle} is for a side that is run, and both are stored folders`,
      "Leave it out, or name a version or an image as a side.",
    );
  }
  const piped = Object.entries({ ...configOptions(raw), "--accept": raw.accept }).flatMap(([name, file]) =>
    file === "-" ? name : [],
  );
  if (piped.length > 1) {
    throw new InputError(`${piped.join(" and ")} each name standard input`, "Give files to all but one of them.");
  }
}

async function sideRequest(source: SideSource, raw: RawRunOptions, files: RunFiles | undefined): Promise<SideRequest> {
  if ("folder" in source) return source.folder;
  const target =
    "image" in source
      ? { image: source.image, imageSource: undefined }
      : "version" in source
        ? { kubernetes: source.version }
        : source;
  const options = await parseRunOptions({ ...raw, ...target, ...NO_FILES });
  const configArgs = Object.entries(configOptions(raw)).flatMap(([name, file]) =>
    file === undefined ? [] : [name, file],
  );
  return {
    ...options,
    kindConfig: files?.kindConfig,
    kubeletConfig: files?.kubeletConfig,
    fileWarnings: [...(options.fileWarnings ?? []), ...((await files?.warnings(options)) ?? [])],
    rerunArgs: [...options.rerunArgs, ...configArgs],
    // Without a surface there is no verdict, however few specs are selected.
    surface: true,
  };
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
  const baseline = readSideSource("--baseline", raw.baseline);
  const candidate = readSideSource("--candidate", raw.candidate);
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
    rerunArgs: ["--baseline", raw.baseline, "--candidate", raw.candidate, ...common.rerunArgs],
  };
  return publish(folder, await runQualification(request, signal));
}
