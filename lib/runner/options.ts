import type { PlainObject } from "../base/objects.js";
import type { KindConfig } from "../providers/kind/kind-config.js";
import type { ImageSource } from "../providers/kind/image/releases.js";
import type { RuntimeFolder } from "../providers/kind/node/runtime-folder.js";

/** What is to be tested. */
export interface SubjectOptions {
  /** Each a minor or a full version, without the v. */
  versions: string[];
  image?: string;
  imageSource: ImageSource;
  /** The registry, and the path in it, that stands for Docker Hub. */
  mirror?: string;
  /** The absolute path of a kubelet binary. */
  kubelet?: string;
}

export interface RunOptions extends SubjectOptions {
  runtime?: RuntimeFolder;
  kubeletConfig?: PlainObject;
  kindConfig?: KindConfig;
  /** What is doubtful in those two files, or was left out of them. */
  fileWarnings?: string[];

  /** A spec is selected if any of `grep` matches, or there is none, and none of `skip` does. */
  grep: RegExp[];
  skip: RegExp[];
  /** The user's own spec files, in place of the built-in suites. */
  specFiles?: string[];
  shard?: { index: number; total: number };

  lanes?: number;
  realTime: boolean;
  timeoutScale: number;
  retries: number;
  repeat: number;
  bail: boolean;

  keep: "never" | "failed" | "always";
  reuse: boolean;
  strict: boolean;
  /** Whether to record each kubelet's surface. */
  surface: boolean;

  /** The command line, for the report. */
  args: string[];
  /** The options that a command to rerun one spec must repeat. */
  rerunArgs: string[];
}
