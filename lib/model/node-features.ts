import semver from "semver";

/** What a Node's status may declare of its runtime, by the API's own names. */
const DECLARED = ["userNamespaces", "recursiveReadOnlyMounts", "supplementalGroupsPolicy"] as const;
/** The API has no field for these, so they go by the runtime's name and version in the Node's status. */
const IMPLIED = ["imageVolumes", "cdiDevices", "cgroupDriver"] as const;

/** The first release of each runtime that has a feature with its default settings. */
const SINCE: Record<string, Record<(typeof IMPLIED)[number], string>> = {
  containerd: { imageVolumes: "2.1.0", cdiDevices: "2.0.0", cgroupDriver: "2.0.0" },
  "cri-o": { imageVolumes: "1.31.0", cdiDevices: "1.28.0", cgroupDriver: "1.28.0" },
};

export const NODE_FEATURES: readonly [...typeof DECLARED, ...typeof IMPLIED] = [...DECLARED, ...IMPLIED];

export type NodeFeatures = Partial<Record<(typeof NODE_FEATURES)[number], boolean>>;

/** The features that follow from a Node's containerRuntimeVersion, such as "containerd://2.1.9". */
export function impliedFeatures(runtime: string): NodeFeatures {
  const [name = "", text] = runtime.split("://");
  const version = semver.coerce(text) ?? "0.0.0";
  return Object.fromEntries(
    Object.entries(SINCE[name] ?? {}).map(([feature, first]) => [feature, semver.gte(version, first)]),
  );
}
