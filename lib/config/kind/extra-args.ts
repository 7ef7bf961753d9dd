import { isPlainObject, mergePatch, type PlainObject } from "../../base/objects.js";
import { Located } from "../read/located.js";

// kubeadm's v1beta4 writes a program's flags as a list of name and value, and its earlier APIs as a mapping.
// The checks read both as a mapping.

export function isArgsField(key: string): boolean {
  return key === "extraArgs" || key === "kubeletExtraArgs";
}

export function takesArgLists(apiVersion: unknown): boolean {
  return apiVersion === "kubeadm.k8s.io/v1beta4";
}

function entriesOf(args: unknown): [string, unknown][] {
  if (!Array.isArray(args)) return isPlainObject(args) ? Object.entries(args) : [];
  return args.filter(isPlainObject).flatMap(({ name, value }) => (typeof name === "string" ? [[name, value]] : []));
}

/** Flags in either form, by name. The last of a name wins. */
export function argsByName(args: unknown): PlainObject {
  return Object.fromEntries(entriesOf(args).map(([name, value]) => [name, value ?? null]));
}

function mapArgs(document: PlainObject, convert: (args: unknown) => unknown): PlainObject {
  const inner = (value: unknown): unknown => (isPlainObject(value) ? mapArgs(value, convert) : value);
  return Object.fromEntries(
    Object.entries(document).map(([key, value]) => [key, value && (isArgsField(key) ? convert : inner)(value)]),
  );
}

const asList = (args: unknown): PlainObject[] => entriesOf(args).map(([name, value]) => ({ name, value }));

export const withArgLists = (document: PlainObject): PlainObject => mapArgs(document, asList);
export const withArgMaps = (document: PlainObject): PlainObject => mapArgs(document, argsByName);

/** A patch of the user's with each list of flags as a mapping, on the same lines. */
export function withLocatedArgMaps(patch: Located): Located {
  const asMap = (list: Located): Located => {
    const named = list.items.filter((item) => typeof item.at("name")?.value === "string");
    const valueOf = (item: Located): Located => item.at("value") ?? Located.scalar(null, item.line);
    return Located.map(
      named.map((item) => [item.textAt("name"), valueOf(item)]),
      list.line,
    );
  };
  const convert = ([key, at]: [string, Located]): [string, Located] => {
    if (isArgsField(key)) return [key, Array.isArray(at.value) ? asMap(at) : at];
    return [key, at.isMap ? withLocatedArgMaps(at) : at];
  };
  return Located.map(patch.entries.map(convert), patch.line);
}

/** The paths of the flag fields in a patch. */
export function argsPaths(patch: Located): string[][] {
  return patch.entries.flatMap(([key, at]) =>
    isArgsField(key) ? [[key]] : argsPaths(at).map((rest) => [key, ...rest]),
  );
}

/**
 * A merge patch as kind applies it from 0.32 on (pkg/internal/patch/kubeadm_merge.go). certSANs add up. In v1beta4,
 * flags merge by name, and a mapping of them counts only in a patch that names no apiVersion.
 */
export function mergeAsKind(document: PlainObject, patch: PlainObject): PlainObject {
  const mergeArgs = (old: unknown, args: unknown): unknown => {
    const isRead = Array.isArray(args) || !patch.apiVersion;
    return asList(mergePatch(argsByName(old), isRead ? argsByName(args) : {}));
  };
  const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
  const resolve = (target: unknown, part: PlainObject): PlainObject => {
    const entries = Object.entries(part).map(([key, value]): [string, unknown] => {
      const old = isPlainObject(target) ? target[key] : undefined;
      if (isArgsField(key)) return [key, takesArgLists(document.apiVersion) ? mergeArgs(old, value) : value];
      if (key === "certSANs") return [key, [...new Set([...listOf(old), ...listOf(value)])]];
      return [key, isPlainObject(value) ? resolve(old, value) : value];
    });
    return Object.fromEntries(entries);
  };
  return mergePatch(document, resolve(document, patch));
}
