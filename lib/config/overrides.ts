import { isPlainObject, type PlainObject } from "../base/objects.js";
import type { NodeShell } from "../kubelet/node-shell.js";
import { holds, nested, valueAt } from "./paths.js";

/** The fields that nodeproof leaves as the node has them, each with the reason. */
export type Overrides = Map<string, string>;

const OWN_RUNTIME = "it must name the node's own container runtime";
const BOUND_TO_THE_NODE: Record<string, string> = {
  "authentication.x509.clientCAFile": "the API server must be able to sign in to the kubelet",
  cgroupRoot: "kind keeps a node's pods in a cgroup of their own",
  containerRuntimeEndpoint: OWN_RUNTIME,
  imageServiceEndpoint: OWN_RUNTIME,
  providerID: "kind sets it with the flag --provider-id",
};

/** Fields that name a file without which a kubelet or its pods do not start. */
export const FILE_FIELDS = ["tlsCertFile", "tlsPrivateKeyFile", "resolvConf"];

/** Settings under which a kubelet cannot be asked for its configuration. */
export function fieldsHidingConfigz(config: PlainObject): Overrides {
  const hides = {
    enableServer: config.enableServer === false,
    enableDebuggingHandlers: config.enableDebuggingHandlers === false,
    address: ![undefined, null, "", "0.0.0.0", "::"].includes(config.address as string),
  };
  const fields = Object.entries(hides).filter(([, isHiding]) => isHiding);
  return new Map(fields.map(([field]) => [field, "with it the API server could not reach /configz"]));
}

/** Settings that tie a kubelet to the machine that its config came from. */
export function boundFields(config: PlainObject): Overrides {
  return new Map(
    Object.entries(BOUND_TO_THE_NODE).filter(([field]) => valueAt(config, field.split(".")) !== undefined),
  );
}

/** What a kubelet config from another machine cannot have on a kind node. */
export async function foreignFields(config: PlainObject, node: NodeShell, effective: PlainObject): Promise<Overrides> {
  const overrides = boundFields(config);
  if (config.failSwapOn !== false && (await node.readFile("/proc/swaps")).includes("\n")) {
    overrides.set("failSwapOn", "this host has swap, which its containers cannot turn off");
  }
  const files = FILE_FIELDS.filter((field) => config[field] && !holds(effective, [field], config[field]));
  for (const field of files) {
    const { exitCode } = await node.exec(["test", "-e", String(config[field])]);
    if (exitCode !== 0) overrides.set(field, "the node has no such file");
  }
  return overrides;
}

/** The merge patch that removes the overridden fields. */
export function removalOf(overrides: Overrides): PlainObject {
  return Object.assign({}, ...[...overrides.keys()].map((field) => nested(field.split("."), null))) as PlainObject;
}

function without(config: PlainObject, [key = "", ...rest]: string[]): PlainObject {
  const { [key]: inner, ...others } = config;
  if (rest.length === 0) return others;
  return isPlainObject(inner) ? { ...others, [key]: without(inner, rest) } : config;
}

/** A change that leaves the overridden fields alone. */
export function withoutOverrides(change: PlainObject, overrides: Overrides): PlainObject {
  return [...overrides.keys()].reduce((config, field) => without(config, field.split(".")), change);
}

/** In a kubelet's own file evictionHard is the whole map, so kind's thresholds must not shine through it. */
export function replacingThresholds(change: PlainObject, effective: PlainObject): PlainObject {
  if (!isPlainObject(change.evictionHard) || !isPlainObject(effective.evictionHard)) return change;
  const cleared = Object.fromEntries(Object.keys(effective.evictionHard).map((signal) => [signal, null]));
  return { ...change, evictionHard: { ...cleared, ...change.evictionHard } };
}
