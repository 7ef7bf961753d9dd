import { existsSync } from "node:fs";
import { delimiter, resolve } from "node:path";
import { InputError } from "../../base/errors.js";
import type { ExistingOptions } from "../../providers/existing/target.js";
import { flagOf } from "./values.js";

export interface RawExistingOptions {
  kubeconfig?: string;
  context?: string;
  nodes?: string;
  allowHostAccess?: boolean;
  allowSkips?: boolean;
  leavePods?: string;
  ignoreField?: string[];
  pullSecret?: string;
  imageRegistry?: string;
}

const ONLY_WITH_KUBECONFIG = [
  "context",
  "nodes",
  "allowHostAccess",
  "allowSkips",
  "leavePods",
  "ignoreField",
  "pullSecret",
];
const ONLY_WITH_KIND =
  "kubernetes image imageSource kubelet runtime kubeletConfig kubeletVerbosity kindConfig keep reuse offline apply".split(
    " ",
  );

const UNIT_SECONDS = { m: 60, h: 3600, d: 86_400 };
const LONGEST_LIFE_DAYS = 30;

function lifeOf(text: string): number {
  const terms = text
    .trim()
    .toLowerCase()
    .split(/(?<=[mhd])\s*/);
  const seconds = terms.reduce((sum, term) => {
    const [, number, unit] = /^(\d+(?:\.\d+)?)\s*([mhd])$/.exec(term) ?? [];
    return sum + Number(number) * UNIT_SECONDS[unit as keyof typeof UNIT_SECONDS];
  }, 0);
  if (seconds >= UNIT_SECONDS.m && seconds <= LONGEST_LIFE_DAYS * UNIT_SECONDS.d) return Math.round(seconds);
  throw new InputError(
    `--leave-pods ${JSON.stringify(text)} is not a time from 1m to ${LONGEST_LIFE_DAYS}d`,
    "Give it in minutes, hours or days, such as 90m, 12h or 7d.",
  );
}

/** Undefined unless --kubeconfig is given. KUBECONFIG and ~/.kube/config are never looked at. */
export function parseExistingOptions(raw: RawExistingOptions): ExistingOptions | undefined {
  const { kubeconfig, context, nodes, allowHostAccess, allowSkips, pullSecret } = raw;
  const given = (names: string[]): string | undefined => names.find((name) => Reflect.get(raw, name) !== undefined);
  if (kubeconfig === undefined) {
    const idle = given(ONLY_WITH_KUBECONFIG);
    if (idle) throw new InputError(`${flagOf(idle)} is for an existing cluster`, "Name one with --kubeconfig FILE.");
    return undefined;
  }
  const other = given(ONLY_WITH_KIND);
  if (other)
    throw new InputError(
      `--kubeconfig and ${flagOf(other)} contradict each other`,
      "An existing cluster is tested as it is: give only one.",
    );
  // As an unset variable gives them, and to read them as "the default" could aim a run at the wrong place.
  const empty = Object.entries({ kubeconfig, context, nodes, pullSecret }).find(([, value]) => value?.trim() === "");
  if (empty) throw new InputError(`${flagOf(empty[0])} is empty`, "Give it a value.");
  if (kubeconfig === "-" || /^\/(dev|proc)\//.test(kubeconfig))
    throw new InputError(
      "--kubeconfig must be a file, because several processes read it",
      "Save it, and give its path.",
    );
  if (!existsSync(kubeconfig) && kubeconfig.includes(delimiter) && !kubeconfig.includes("://"))
    throw new InputError(
      `--kubeconfig takes one file, and ${kubeconfig} is a list of them`,
      "Give the one that has the context, or join them with `kubectl config view --flatten >FILE`.",
    );
  if (pullSecret && !raw.imageRegistry)
    throw new InputError("--pull-secret is for the registry of --image-registry", "Give that too.");
  const ignoredFields = raw.ignoreField
    ?.flatMap((text) => text.split(",").map((field) => field.trim()))
    .filter(Boolean);
  return {
    kubeconfig: { file: resolve(kubeconfig), context },
    nodes: nodes?.trim(),
    allowHostAccess,
    allowSkips,
    leavePodsFor: raw.leavePods === undefined ? undefined : lifeOf(raw.leavePods),
    ignoredFields,
    pullSecret,
  };
}
