import { isPlainObject, type PlainObject } from "../base/objects.js";
import type { Surface } from "../model/results.js";
import type { MetricFamily } from "../parse/prometheus.js";

/** Each family's type and label names. The labels that come with a type say nothing more. */
export function familyShapes(families: Iterable<MetricFamily>): Surface["metrics"][string] {
  const shapes = [...families].map(({ name, type, help, samples }) => {
    const labels = new Set(samples.flatMap((sample) => Object.keys(sample.labels)));
    if (type === "histogram") labels.delete("le");
    if (type === "summary") labels.delete("quantile");
    // As the metrics framework writes it, and as it was written before there was one. "Number of deprecated..." is no mark.
    const deprecated = /^(\[\w+\] )?(\(deprecated|deprecated[:.,])/i.test(help);
    return [name, { type, labels: [...labels].sort(), deprecated }] as const;
  });
  return Object.fromEntries(shapes);
}

/** The JSON type at each path, such as pods[].volume[].usedBytes. */
export function fieldTypes(value: unknown, path = ""): Surface["summary"] {
  if (value === null) return {};
  if (Array.isArray(value)) {
    return Object.assign(
      { [path]: "array" },
      ...value.map((item) => fieldTypes(item, `${path}[]`)),
    ) as Surface["summary"];
  }
  if (!isPlainObject(value)) return { [path]: typeof value };
  const fields = Object.entries(value).map(([key, item]) => fieldTypes(item, path ? `${path}.${key}` : key));
  return Object.assign(path ? { [path]: "object" } : {}, ...fields) as Surface["summary"];
}

/** Each value by its dotted path. A list is one value. */
export function flatten(config: PlainObject, prefix = ""): Surface["config"] {
  return Object.fromEntries(
    Object.entries(config).flatMap(([key, value]) =>
      isPlainObject(value) ? Object.entries(flatten(value, `${prefix}${key}.`)) : [[prefix + key, value]],
    ),
  );
}
