// The fields that can be withheld, from the types that a kubelet's binary carries.
import { readFileSync } from "node:fs";
import { parse } from "yaml";
import type { FieldPath } from "../../lib/base/field-path.js";
import { MUTATED_METHODS, type Mutation } from "../../lib/model/mutation.js";
import type { GoStruct } from "../kubelet-facts-types.js";

export type Surface = keyof Mutation;

/** A field of one type counts once, wherever that type is used: `Probe.periodSeconds` is that of all three probes. */
export interface Field {
  surface: Surface;
  name: string;
  mutation: Mutation;
  /** Why no spec can catch it here. */
  excuse?: string;
}

export function idOf({ surface, name }: Pick<Field, "surface" | "name">): string {
  return `${surface} ${name}`;
}

/** By surface and by the name of a field. What lies only beneath an excused field is not listed. */
export type Excuses = Record<Surface, Map<string, string>>;

/** The kubelet turns an ephemeral container into a plain one before it reads any field that both have. */
const SAME_AS: Record<string, string> = { EphemeralContainer: "Container" };
const OWN_FIELDS = ["EphemeralContainer.targetContainerName"];

interface Place {
  name: string;
  keys: FieldPath;
  numbers: number[];
}

function* placesIn(type: GoStruct, excuses: Map<string, string>, above: Omit<Place, "name">): Generator<Place> {
  for (const { name: key, number = 0, depth, struct } of type.fields) {
    const owner = OWN_FIELDS.includes(`${type.name}.${key}`) ? type.name : (SAME_AS[type.name] ?? type.name);
    const place = { name: `${owner}.${key}`, keys: [...above.keys, key], numbers: [...above.numbers, number] };
    yield place;
    if (!struct || excuses.has(place.name)) continue;
    yield* placesIn(struct, excuses, { ...place, keys: [...place.keys, ...Array<string>(depth).fill("*")] });
  }
}

export function readExcuses(): Excuses {
  type Listed = Record<Surface, Record<string, string[]>>;
  const listed = parse(readFileSync(new URL("excuses.yaml", import.meta.url), "utf8")) as Listed;
  const of = (surface: Surface): Map<string, string> =>
    new Map(Object.entries(listed[surface]).flatMap(([reason, names]) => names.map((name) => [name, reason] as const)));
  return { pod: of("pod"), kubelet: of("kubelet"), cri: of("cri") };
}

export function fieldsOf(structOf: (name: string) => GoStruct, excuses: Excuses): Field[] {
  const fields = new Map<string, Field>();
  const add = (surface: Surface, root: string, method = ""): void => {
    for (const { name, keys, numbers } of placesIn(structOf(root), excuses[surface], { keys: [], numbers: [] })) {
      const id = idOf({ surface, name });
      const field = fields.get(id) ?? { surface, name, mutation: {}, excuse: excuses[surface].get(name) };
      fields.set(id, field);
      if (surface === "cri") (field.mutation.cri ??= []).push({ method, numbers });
      else (field.mutation[surface] ??= []).push(keys);
    }
  };
  add("pod", "v1.PodSpec");
  add("kubelet", "v1beta1.KubeletConfiguration");
  for (const method of MUTATED_METHODS) add("cri", `v1.${method}Request`, method);
  return [...fields.values()];
}
