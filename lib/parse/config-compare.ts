import { isPlainObject, type PlainObject } from "../base/objects.js";
import { asksForDefault, isMapEntry, isResolvedFile, isSet, isZero, meaningOf } from "./config-meaning.js";

export interface SettingComparison {
  path: string[];
  asked: unknown;
  effective: unknown;
  matches: boolean;
}

function child(parent: unknown, key: string): unknown {
  return isPlainObject(parent) && Object.hasOwn(parent, key) ? parent[key] : undefined;
}

function isMasked(value: unknown): boolean {
  if (Array.isArray(value)) return value.length > 0 && value.every(isMasked);
  return typeof value === "string" && /^(<masked>|\*{3,})$/.test(value);
}

function sameMeaning(path: string, a: unknown, b: unknown): boolean {
  if (a === undefined || a === null || b === undefined || b === null) return !isMapEntry(path) && isZero(path, a ?? b);
  if (Array.isArray(a) && Array.isArray(b)) {
    const isIn = (list: unknown[]) => (item: unknown) => list.some((other) => sameMeaning(path, item, other));
    if (isSet(path)) return a.every(isIn(b)) && b.every(isIn(a));
    return a.length === b.length && a.every((item, index) => sameMeaning(path, item, b[index]));
  }
  if (isPlainObject(a) && isPlainObject(b)) {
    return Object.keys({ ...a, ...b }).every((key) => sameMeaning(`${path}.${key}`, child(a, key), child(b, key)));
  }
  return meaningOf(path, a) === meaningOf(path, b);
}

function isInEffect(path: string, asked: unknown, effective: unknown): boolean {
  if (asksForDefault(path, asked) || isMasked(effective) || isResolvedFile(path, asked, effective)) return true;
  // An empty section asks for nothing, but an empty map asks for no entries.
  if (isPlainObject(asked) && !isMapEntry(`${path}.`)) return effective === undefined || isPlainObject(effective);
  return sameMeaning(path, asked, effective);
}

function compareAt(path: string[], asked: unknown, effective: unknown): SettingComparison[] {
  if (asked === undefined) return [];
  if (isPlainObject(asked) && Object.keys(asked).length > 0) {
    return Object.entries(asked).flatMap(([key, value]) => compareAt([...path, key], value, child(effective, key)));
  }
  return [{ path, asked, effective, matches: isInEffect(path.join("."), asked, effective) }];
}

/** Compares each leaf of a KubeletConfiguration with /configz's `kubeletconfig`, by meaning. A list is one leaf. */
export function compareConfig(asked: PlainObject, effective: PlainObject): SettingComparison[] {
  return Object.entries(asked)
    .filter(([key]) => key !== "kind" && key !== "apiVersion")
    .flatMap(([key, value]) => compareAt([key], value, child(effective, key)));
}
