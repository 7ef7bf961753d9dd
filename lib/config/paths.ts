import { isDeepStrictEqual } from "node:util";
import { isPlainObject, type PlainObject } from "../base/objects.js";
import { compareConfig } from "../parse/config-compare.js";

export function valueAt(config: unknown, path: string[]): unknown {
  return path.reduce(
    (value, key) => (isPlainObject(value) && Object.hasOwn(value, key) ? value[key] : undefined),
    config,
  );
}

/** A config that holds one value. */
export function nested(path: string[], value: unknown): PlainObject {
  return path.reduceRight((inner, key) => ({ [key]: inner }), value) as PlainObject;
}

export function startsWith(path: string[], prefix: string[]): boolean {
  return prefix.every((key, index) => path[index] === key);
}

/** Whether a config has a value that means the same as the one asked for. */
export function holds(config: PlainObject, path: string[], asked: unknown): boolean {
  return compareConfig(nested(path, asked), config).every(({ matches }) => matches);
}

/** The merge patch that turns one config into another. */
export function difference(from: PlainObject, to: PlainObject): PlainObject {
  const changes = Object.keys({ ...from, ...to }).flatMap((key): [string, unknown][] => {
    const [before, after] = [valueAt(from, [key]), valueAt(to, [key])];
    if (isDeepStrictEqual(before, after)) return [];
    return [[key, isPlainObject(before) && isPlainObject(after) ? difference(before, after) : (after ?? null)]];
  });
  return Object.fromEntries(changes);
}
