import { isPlainObject, type PlainObject } from "../base/objects.js";

/** How a kubelet differs from the one that its node booted with. */
export interface KubeletSettings {
  /** KubeletConfiguration fields, as a JSON merge patch: maps merge, and null removes. */
  kubelet?: PlainObject;
  /** Command-line flags, each one word, such as --v=4. */
  flags?: string[];
  env?: Record<string, string>;
  /** Files to put on the node, by absolute path. */
  files?: Record<string, string>;
  /** Puts the kubelet's root folder on a file system of 64 MiB and 2,000 inodes, so that disk pressure is cheap. */
  smallDisk?: boolean;
}

/** Merges patches without applying them, so that a null survives to remove a field of the node's own. */
function mergePatches(lower: PlainObject, upper: PlainObject): PlainObject {
  const merged = { ...lower };
  for (const [key, value] of Object.entries(upper)) {
    const current = merged[key];
    if (value !== undefined)
      merged[key] = isPlainObject(current) && isPlainObject(value) ? mergePatches(current, value) : value;
  }
  return merged;
}

/** Later settings win. */
export function layerSettings(...layers: KubeletSettings[]): Required<KubeletSettings> {
  return layers.reduce<Required<KubeletSettings>>(
    (lower, upper) => ({
      kubelet: mergePatches(lower.kubelet, upper.kubelet ?? {}),
      flags: [...lower.flags, ...(upper.flags ?? [])],
      env: { ...lower.env, ...upper.env },
      files: { ...lower.files, ...upper.files },
      smallDisk: upper.smallDisk ?? lower.smallDisk,
    }),
    { kubelet: {}, flags: [], env: {}, files: {}, smallDisk: false },
  );
}

function withoutRemovals(patch: PlainObject): PlainObject {
  const entries = Object.entries(patch).flatMap(([key, value]): [string, unknown][] => {
    if (value === null || value === undefined) return [];
    if (!isPlainObject(value) || Object.keys(value).length === 0) return [[key, value]];
    // A map from which entries are only removed keeps the node's others, so it does not ask for an empty one.
    const kept = withoutRemovals(value);
    return Object.keys(kept).length > 0 ? [[key, kept]] : [];
  });
  return Object.fromEntries(entries);
}

/** The fields that the settings give a value. */
export function askedFields(settings: KubeletSettings): PlainObject {
  return withoutRemovals(settings.kubelet ?? {});
}
