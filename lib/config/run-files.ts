import { posix } from "node:path";
import { InputError } from "../base/errors.js";
import type { PlainObject } from "../base/objects.js";
import { redact } from "../base/redact.js";
import type { KindConfig } from "../providers/kind/kind-config.js";
import { KubernetesVersion } from "../model/version.js";
import type { TargetOptions } from "../providers/kind/target.js";
import { userFields } from "./user-settings.js";
import { valueAt } from "./paths.js";
import type { UserFile } from "./read/file-forms.js";
import { distinct, lineOf, type Diagnostic } from "./diagnostic.js";
import { aboutFlag } from "./facts/flags.js";
import { withKubeletPatch } from "./kind/edit.js";
import { simulateKind } from "./kind/nodes.js";
import { Budget } from "./read/limits.js";
import {
  fieldsHidingConfigz,
  boundFields,
  FILE_FIELDS,
  removalOf,
  withoutOverrides,
  type Overrides,
} from "./overrides.js";
import { planFile } from "./plan/file.js";
import { nameOf, type ConfigPlan } from "./plan/plan.js";
import { hidingRegistration, withReachableNodes } from "./kind/reachable.js";
import { chooseKubelet } from "./plan/target.js";
import { kindConfigOf, kubeletConfigOf, readUserFile } from "./read/user-files.js";

/** The files of `run --kind-config` and `--kubelet-config`, without the settings under which no spec could run. */
export interface RunFiles {
  kindConfig?: KindConfig;
  kubeletConfig?: PlainObject;
  /** What was left out, and what the offline checks find. They stop no run: the kubelet has the last word. */
  warnings: (target: TargetOptions) => Promise<string[]>;
}

const NO_CNI = "networking.disableDefaultCNI";
/** A run boots one file on several releases, and each kubeadm API may have a patch of its own. */
const ONE_RELEASE_OF_EACH_API = ["1.22.0", "1.23.0", "1.36.0"];

function unreachableFields(config: PlainObject): Overrides {
  const overrides = fieldsHidingConfigz(config);
  if (config.serverTLSBootstrap === true) overrides.set("serverTLSBootstrap", "nothing would approve its certificate");
  return overrides;
}

function runnableCluster(file: UserFile): [KindConfig, Overrides] {
  const given = kindConfigOf(file);
  const simulations = ONE_RELEASE_OF_EACH_API.map((version) =>
    simulateKind(file.cluster!, KubernetesVersion.of(version), new Budget(file.name), []),
  );
  const fields = unreachableFields(userFields({ kindConfig: given }));
  const overrides = new Map([...fields, ...simulations.flat().flatMap((node) => [...hidingRegistration(node)])]);
  const reachable = simulations.reduce(withReachableNodes, given);
  const config = fields.size > 0 ? withKubeletPatch(reachable, removalOf(fields)) : reachable;
  if (valueAt(config, NO_CNI.split(".")) === true) overrides.set(NO_CNI, "specs need a pod network");
  return [withoutOverrides(config, new Map([[NO_CNI, ""]])), overrides];
}

function absentFiles(config: PlainObject, kindConfig: KindConfig | undefined): Overrides {
  const workers = kindConfig?.nodes?.filter(({ role }) => role === "worker") ?? [];
  const mounts = workers.flatMap(({ extraMounts = [] }) => extraMounts as { containerPath?: string }[]);
  const paths = ["/etc/resolv.conf", ...mounts.flatMap(({ containerPath }) => containerPath ?? [])];
  const isAbsent = (file: unknown): boolean =>
    typeof file === "string" && file !== "" && paths.every((path) => posix.relative(path, file).startsWith(".."));
  const fields = FILE_FIELDS.filter((field) => isAbsent(config[field]));
  return new Map(fields.map((field) => [field, "--kind-config mounts no such file on the workers"]));
}

function maskingFlags({ nodes, version }: ConfigPlan): Diagnostic[] {
  const ofWorkers = nodes.filter(({ name }) => name.startsWith("worker")).flatMap(({ settings }) => settings);
  return ofWorkers.flatMap<Diagnostic>((setting) => {
    const field = setting.form === "flag" && aboutFlag(setting.path[0]!, version).field?.join(".");
    const message = `${nameOf(setting)} wins over every file, so a spec that sets ${field} will fail`;
    return field
      ? [{ severity: "warning", at: setting.at, message, fix: "Set that field with --kubelet-config." }]
      : [];
  });
}

async function warningsOn(file: UserFile, overrides: Overrides, target: TargetOptions): Promise<string[]> {
  const release = await chooseKubelet({ ...target, offline: true }, undefined, new AbortController().signal);
  const plan = planFile(file, release, false);
  const diagnostics = distinct([...plan.diagnostics, ...maskingFlags(plan)]).filter(
    ({ severity }) => severity !== "note",
  );
  return [
    ...diagnostics.map((diagnostic) => {
      const fix = diagnostic.fixInRun ?? diagnostic.fix;
      return redact(`${file.name}:${lineOf(diagnostic)}: ${diagnostic.message}${fix ? `\nFix: ${fix}` : ""}`);
    }),
    ...[...overrides].map(([field, reason]) => `${file.name}: ${field} is left as kind sets it: ${reason}`),
  ];
}

/** `readBefore` is the kind config of a kubelet config that is read by itself. */
export async function readRunFiles(
  paths: { kindConfig?: string; kubeletConfig?: string },
  readBefore?: KindConfig,
): Promise<RunFiles> {
  if (paths.kindConfig === "-" && paths.kubeletConfig === "-") {
    throw new InputError("--kind-config and --kubelet-config both name standard input", "Give a file to one of them.");
  }
  const read: [UserFile, Overrides][] = [];
  const files: RunFiles = {
    warnings: async (target) => (await Promise.all(read.map((one) => warningsOn(...one, target)))).flat(),
  };
  if (paths.kindConfig !== undefined) {
    const file = await readUserFile(paths.kindConfig);
    const [config, overrides] = runnableCluster(file);
    files.kindConfig = config;
    read.push([file, overrides]);
  }
  if (paths.kubeletConfig !== undefined) {
    const file = await readUserFile(paths.kubeletConfig);
    const config = kubeletConfigOf(file);
    const overrides = new Map([
      ...unreachableFields(config),
      ...boundFields(config),
      ...absentFiles(config, files.kindConfig ?? readBefore),
    ]);
    files.kubeletConfig = withoutOverrides(config, overrides);
    read.push([file, overrides]);
  }
  return files;
}
