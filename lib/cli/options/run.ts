import { statSync } from "node:fs";
import { resolve } from "node:path";
import { globSync } from "tinyglobby";
import { InputError } from "../../base/errors.js";
import { MOST_LANES } from "../../providers/existing/bounds.js";
import type { KindConfig } from "../../providers/kind/kind-config.js";
import type { RunOptions } from "../../runner/options.js";
import { readRuntimeFolder } from "../../providers/kind/image/runtime-folder.js";
import { parseTargetOptions, type RawTargetOptions } from "./target.js";
import { builtInSuites } from "../../runner/lane-host/lane-process.js";
import { BUILT_IN, readNamedBugs } from "../../runner/schedule/known-bugs-file.js";
import { readFailed } from "./failed.js";
import { parseExistingOptions, type RawExistingOptions } from "./existing.js";
import { flagOf, oneOf, patterns, setPace, shardOf, versionList, wholeNumber } from "./values.js";

/** The options of `run`, as commander hands them over. */
export interface RawRunOptions extends RawTargetOptions, RawExistingOptions {
  kubeletConfig?: string;
  kindConfig?: string;
  runtime?: string;
  grep?: string[];
  skip?: string[];
  label?: string[];
  failed?: string;
  knownBugs?: string[];
  inspect?: boolean;
  kubeletVerbosity?: string;
  spec?: string[];
  shard?: string;
  lanes?: string;
  realTime?: boolean;
  timeoutScale?: string;
  retries?: string;
  repeat?: string;
  bail?: boolean;
  keep?: string;
  reuse?: boolean;
  strict?: boolean;
  reportDir?: string;
}

const REPEATED_ON_RERUN = [
  "kubeconfig",
  "context",
  "allowHostAccess",
  "allowSkips",
  "pullSecret",
  "image",
  "imageSource",
  "imageRegistry",
  "kubelet",
  "runtime",
  "kubeletConfig",
  "kindConfig",
  "spec",
  "knownBugs",
  "kubeletVerbosity",
  "realTime",
  "timeoutScale",
  "reuse",
  "strict",
] as const;

function rerunArgs(raw: RawRunOptions): string[] {
  return REPEATED_ON_RERUN.flatMap((name) => {
    const value = raw[name];
    return value ? [flagOf(name), ...(value === true ? [] : [value].flat())] : [];
  });
}

function findSpecFiles(glob: string): string[] {
  if (glob === BUILT_IN) return builtInSuites();
  if (statSync(glob, { throwIfNoEntry: false })?.isFile()) return [resolve(glob)];
  // Installed packages are searched only by a glob that names their folder.
  const ignore = ["**/*.d.ts", ...(glob.includes("node_modules") ? [] : ["**/node_modules/**"])];
  const files = globSync(glob, { absolute: true, ignore }).filter((file) => /\.[cm]?[jt]s$/.test(file));
  if (files.length > 0) return files.sort();
  throw new InputError(
    `--spec ${glob} matches no TypeScript or JavaScript file`,
    `Give a path or a glob from ${process.cwd()}.`,
  );
}

/** The image that a kind config names stands in for --image. */
function withImageOf(config: KindConfig | undefined, raw: RawRunOptions): RawTargetOptions {
  const [image, other] = new Set(config?.nodes?.flatMap((node) => node.image ?? []));
  if (other)
    throw new InputError(
      `${raw.kindConfig} names the images ${image} and ${other}`,
      "A cluster of `run` has one: remove the other.",
    );
  if (!image || image === raw.image) return raw;
  if (!raw.image && !raw.kubernetes && !raw.imageSource) return { ...raw, image };
  throw new InputError(
    `${raw.kindConfig} names the image ${image}, and the options choose another`,
    "Remove one of the two.",
  );
}

export async function parseRunOptions(raw: RawRunOptions): Promise<RunOptions> {
  setPace(raw);
  const existing = parseExistingOptions(raw);
  if (raw.reuse && raw.keep !== undefined && raw.keep !== "always") {
    throw new InputError(
      `--reuse and --keep ${raw.keep} contradict each other`,
      "--reuse always keeps the cluster: give only one.",
    );
  }
  const hasFiles = raw.kindConfig !== undefined || raw.kubeletConfig !== undefined;
  const files = hasFiles ? await (await import("../../config/run-files.js")).readRunFiles(raw) : undefined;
  const target = parseTargetOptions(withImageOf(files?.kindConfig, raw));
  const earlier = raw.failed === undefined ? undefined : await readFailed(raw.failed, raw);
  const namesTarget = existing ?? target.image ?? target.kubelet ?? raw.kubernetes;
  if (existing && earlier?.nodes.length) existing.nodes ??= earlier.nodes.join();
  if (earlier && !namesTarget) target.versions = versionList(earlier.versions.join() || undefined);
  if (raw.inspect && (raw.lanes ?? "1") !== "1")
    throw new InputError("--inspect and --lanes contradict each other", "--inspect runs one lane: give only one.");
  const named = await readNamedBugs(raw.knownBugs ?? []);
  return {
    ...target,
    existing,
    runtime: raw.runtime === undefined ? undefined : await readRuntimeFolder(raw.runtime),
    kindConfig: files?.kindConfig,
    kubeletConfig: files?.kubeletConfig,
    fileWarnings: [...((await files?.warnings(target)) ?? []), ...named.warnings],
    knownBugs: named.bugs,
    failed: earlier?.failed,
    inspect: raw.inspect ?? false,
    kubeletVerbosity:
      raw.kubeletVerbosity === undefined ? undefined : wholeNumber("--kubelet-verbosity", raw.kubeletVerbosity, 0, 10),
    grep: patterns("--grep", raw.grep),
    skip: patterns("--skip", raw.skip),
    labels: (raw.label ?? []).flatMap((text) => text.split(",").map((label) => label.trim())).filter(Boolean),
    specFiles: raw.spec && [...new Set(raw.spec.flatMap(findSpecFiles))],
    shard: raw.shard === undefined ? undefined : shardOf(raw.shard),
    lanes:
      raw.lanes === undefined
        ? raw.inspect
          ? 1
          : undefined
        : wholeNumber("--lanes", raw.lanes, 1, existing ? MOST_LANES : 64),
    realTime: raw.realTime ?? existing !== undefined,
    retries: wholeNumber("--retries", raw.retries ?? "0", 0, 100),
    repeat: wholeNumber("--repeat", raw.repeat ?? "1", 1, 1000),
    bail: raw.bail ?? false,
    keep: oneOf("--keep", raw.keep ?? "never", ["never", "failed", "always"]),
    reuse: raw.reuse ?? false,
    strict: raw.strict ?? false,
    // It takes longer than the quick spec that --reuse is for.
    surface: !raw.reuse && !raw.inspect,
    args: process.argv.slice(2),
    rerunArgs: rerunArgs(raw),
  };
}
