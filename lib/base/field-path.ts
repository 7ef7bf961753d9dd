import { isPlainObject } from "./objects.js";

/** The keys that lead to a field. `*` stands for each item of a list and each value of a map. */
export type FieldPath = string[];

export function valuesAt(value: unknown, [key, ...rest]: FieldPath): unknown[] {
  if (value === undefined || value === null) return [];
  if (key === undefined) return [value];
  if (key === "*") return typeof value === "object" ? Object.values(value).flatMap((item) => valuesAt(item, rest)) : [];
  return isPlainObject(value) && Object.hasOwn(value, key) ? valuesAt(value[key], rest) : [];
}

function withoutOne(value: unknown, [key, ...rest]: FieldPath): unknown {
  if (Array.isArray(value)) return key === "*" ? value.map((item) => withoutOne(item, rest)) : value;
  if (!isPlainObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([name, item]) => {
      if (key !== "*" && key !== name) return [[name, item]];
      return rest.length === 0 ? [] : [[name, withoutOne(item, rest)]];
    }),
  );
}

/** A copy that lacks these fields. */
export function without<T>(value: T, paths: FieldPath[]): T {
  return paths.reduce<unknown>(withoutOne, value) as T;
}
