import type { PlainObject } from "../base/objects.js";
import type { KindConfig } from "../providers/kind/kind-config.js";
import type { ExistingOptions } from "../providers/existing/target.js";
import type { KnownBug } from "./schedule/known-bugs.js";
import type { Mutator } from "./schedule/mutator.js";
import type { BothSidesRecord, SideName } from "../model/sides.js";
import type { KindTarget, TargetOptions } from "../providers/kind/target.js";
import type { RuntimeFolder } from "../providers/kind/image/runtime-folder.js";

/** One side of a qualification, to be put on the nodes of a cluster that may be the other's. */
export interface SideOptions extends Pick<RunOptions, "runtime" | "kubeletConfig"> {
  label: string;
  target: KindTarget;
}

export type SidesOptions = Record<SideName, SideOptions>;

export interface RunOptions extends TargetOptions {
  /** A cluster to run on, in place of kind's. */
  existing?: ExistingOptions;
  runtime?: RuntimeFolder;
  kubeletConfig?: PlainObject;
  kindConfig?: KindConfig;
  /** The run is of the specs that need both sides of a qualification. */
  sides?: SidesOptions;
  /** What is doubtful in the user's files, or was left out of them. */
  fileWarnings?: string[];

  /** A spec is selected if any of `grep` matches, or there is none, and none of `skip` does. */
  grep: RegExp[];
  skip: RegExp[];
  /** It must also have one of the labels, if any is given, and none of those that begin with "!". */
  labels: string[];
  /** The user's own spec files, in place of the built-in suites. */
  specFiles?: string[];
  shard?: { index: number; total: number };

  /** The specs that did not pass in an earlier report: their ids, by target. */
  failed?: Map<string, Set<string>>;

  /** Those that the user has named. */
  knownBugs: KnownBug[];
  /** Runs one lane under the debugger, with no deadline. */
  inspect: boolean;
  kubeletVerbosity?: number;
  lanes?: number;
  realTime: boolean;
  retries: number;
  repeat: number;
  bail: boolean;

  keep: "never" | "failed" | "always";
  reuse: boolean;
  strict: boolean;
  /** Whether to record each kubelet's surface. */
  surface: boolean;

  /** Runs the specs that have passed again, against mutants. */
  mutator?: Mutator;

  /** The command line, for the report. */
  args: string[];
  /** The options that a command to rerun one spec must repeat. */
  rerunArgs: string[];
}

export function recordOfSides({ baseline, candidate }: SidesOptions): BothSidesRecord {
  const record = ({ label, target }: SideOptions): BothSidesRecord[SideName] => ({
    label,
    version: target.version.toString(),
  });
  return { baseline: record(baseline), candidate: record(candidate) };
}
