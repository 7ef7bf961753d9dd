// Go's profiles, as /debug/pprof serves them.
import { gunzipSync } from "node:zlib";
import type { Type } from "protobufjs";

/** Those fields of pprof's format that are read. An id is small, and a narrower integer has the same encoding. */
const FORMAT = `syntax = "proto3";
  message Profile {
    repeated ValueType types = 1; repeated Sample samples = 2; repeated Location locations = 4;
    repeated Function functions = 5; repeated string strings = 6;
  }
  message ValueType { uint32 name = 1; }
  message Sample { repeated uint32 locations = 1; repeated int64 values = 2; }
  message Location { uint32 id = 1; repeated Line lines = 4; }
  message Line { uint32 function = 1; }
  message Function { uint32 id = 1; uint32 name = 2; }`;

interface Profile {
  types: { name: number }[];
  samples: { locations: number[]; values: unknown[] }[];
  locations: { id: number; lines: { function: number }[] }[];
  functions: { id: number; name: number }[];
  strings: string[];
}

export interface Sample {
  amount: number;
  /** The names of its functions, the innermost first. */
  stack: string[];
}

let format: Promise<Type> | undefined;

/** The samples that have some of one type of value, such as "goroutine" or "inuse_space". */
export async function parseProfile(gzipped: Buffer, type: string): Promise<Sample[]> {
  // Imported on first use, because loading it would slow down every `list`.
  format ??= import("protobufjs").then(({ default: protobuf }) => protobuf.parse(FORMAT).root.lookupType("Profile"));
  const profile = (await format).decode(gunzipSync(gzipped)) as unknown as Profile;
  const { strings } = profile;
  const column = profile.types.findIndex(({ name }) => strings[name] === type);
  if (column < 0) throw new Error(`the profile has no values of the type ${type}`);
  // Up to 1.28, a library's functions are named as a part of Kubernetes.
  const names = new Map(profile.functions.map(({ id, name }) => [id, strings[name]?.replace(/^.*\/vendor\//, "")]));
  const frames = new Map(
    profile.locations.map(({ id, lines }) => [id, lines.map((line) => names.get(line.function) ?? "?")]),
  );
  return profile.samples.flatMap(({ locations, values }) => {
    const amount = Number(values[column]);
    return amount > 0 ? [{ amount, stack: locations.flatMap((id) => frames.get(id) ?? []) }] : [];
  });
}
