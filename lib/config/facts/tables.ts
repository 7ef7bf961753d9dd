import { readFileSync } from "node:fs";
import { parse } from "yaml";
import { fixturePath } from "../../base/paths.js";
import { KubernetesVersion } from "../../model/version.js";

/** What a name stood for over runs of minors, oldest first. */
export type History = { first: number; last: number; value: string }[];
export type Table = Map<string, History>;

/** An entry of from-source.yaml: how a minor differs from the one before it. */
export interface SourceEntry {
  release: string;
  /** Not all of the release's changes were read, so what is said of a name may be out of date. */
  partial?: boolean;
  removedTables?: string[];
  /** By table, then by the new value or "removed". */
  changes: Record<string, Record<string, string[]>>;
}

export interface KnownRelease {
  version: KubernetesVersion;
  /** Absent for a release whose binaries were inspected. */
  source?: SourceEntry;
}

const read = (file: string): string => readFileSync(fixturePath("kubelet-facts", file), "utf8");

const tables = new Map<string, Table>();
let releases: KnownRelease[] | undefined;

/** One release a minor, oldest first. Binaries supersede what was read in the source of their minor. */
export function mergeReleases(inspected: string[], entries: SourceEntry[]): KnownRelease[] {
  const all: KnownRelease[] = [
    ...entries.map((source) => ({ version: KubernetesVersion.of(source.release), source })),
    ...inspected.map((text) => ({ version: KubernetesVersion.of(text) })),
  ];
  const byMinor = new Map(all.map((release) => [release.version.minor, release]));
  return [...byMinor.values()].sort((a, b) => a.version.minor - b.version.minor);
}

export function knownReleases(): KnownRelease[] {
  return (releases ??= mergeReleases(
    JSON.parse(read("releases.json")) as string[],
    parse(read("from-source.yaml")) as SourceEntry[],
  ));
}

export function valueIn(history: History | undefined, minor: number): string | undefined {
  return history?.find(({ first, last }) => first <= minor && minor <= last)?.value;
}

/** A table of the inspected minors, with those that were read from source filled in. */
export function withSource(name: string, inspected: Table, known: KnownRelease[]): Table {
  const table: Table = new Map();
  let values = new Map<string, string | undefined>();
  for (const { version, source } of known) {
    const { minor } = version;
    if (!source) values = new Map([...inspected].map(([key, history]) => [key, valueIn(history, minor)]));
    if (source?.removedTables?.includes(name)) values.clear();
    for (const [value, keys] of Object.entries(source?.changes[name] ?? {})) {
      for (const key of keys) values.set(key, value === "removed" ? undefined : value);
    }
    for (const [key, value] of values) {
      if (value) table.set(key, [...(table.get(key) ?? []), { first: minor, last: minor, value }]);
    }
  }
  return table;
}

/** A JSON file of fixtures/kubelet-facts, as it is. */
export function readTable(name: string): Table {
  const history = (ranges: Record<string, string>): History =>
    Object.entries(ranges).map(([range, value]) => {
      const [first = 0, last = 0] = range.split("-").map((series) => Number(series.split(".")[1]));
      return { first, last, value };
    });
  const rows = Object.entries(JSON.parse(read(`${name}.json`)) as Record<string, Record<string, string>>);
  return new Map(rows.map(([key, ranges]) => [key, history(ranges)]));
}

export function tableOf(name: string): Table {
  if (!tables.has(name)) tables.set(name, withSource(name, readTable(name), knownReleases()));
  return tables.get(name)!;
}
