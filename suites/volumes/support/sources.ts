import { uniqueName, type TestNode } from "nodeproof";
import { KeyObject, type Values } from "../../support/key-object.js";
import { foldersOf } from "./files.js";

export interface KeyOptions {
  items?: { key: string; path: string; mode?: number }[];
  optional?: boolean;
  defaultMode?: number;
}

/** One of the ways in which an object's keys become files. */
export interface KeySource {
  title: string;
  /** A name for a volume of this kind. */
  id: string;
  kind: KeyObject["kind"];
  volume: (name: string, options?: KeyOptions) => object;
}

function projected(field: string): KeySource["volume"] {
  return (name, { defaultMode, ...options } = {}) => ({
    projected: { defaultMode, sources: [{ [field]: { name, ...options } }] },
  });
}

export const KEY_SOURCES: KeySource[] = [
  {
    title: "a ConfigMap",
    id: "config-map",
    kind: "ConfigMap",
    volume: (name, options) => ({ configMap: { name, ...options } }),
  },
  {
    title: "a Secret",
    id: "secret",
    kind: "Secret",
    volume: (secretName, options) => ({ secret: { secretName, ...options } }),
  },
  { title: "a projected ConfigMap", id: "projected-config-map", kind: "ConfigMap", volume: projected("configMap") },
  { title: "a projected Secret", id: "projected-secret", kind: "Secret", volume: projected("secret") },
];

/** A ConfigMap and a Secret of one name, and a volume for each way to mount them. */
export interface KeyVolumes {
  name: string;
  volumes: Record<string, object>;
  folders: string[];
  create: (values: Values, fields?: { immutable?: boolean }) => Promise<unknown>;
  edit: (values: Record<string, string | null>) => Promise<unknown>;
  delete: () => Promise<unknown>;
}

export function keyVolumes(
  node: TestNode,
  { name = uniqueName("keys"), namespace, ...options }: KeyOptions & { name?: string; namespace?: string } = {},
): KeyVolumes {
  const objects = (["ConfigMap", "Secret"] as const).map((kind) => new KeyObject(node, kind, name, namespace));
  const volumes = Object.fromEntries(KEY_SOURCES.map(({ id, volume }) => [id, volume(name, options)]));
  return {
    name,
    volumes,
    folders: foldersOf(volumes),
    create: (values, fields) => Promise.all(objects.map((object) => object.create(values, fields))),
    edit: (values) => Promise.all(objects.map((object) => object.edit(values))),
    delete: () => Promise.all(objects.map((object) => object.delete())),
  };
}

/** Reports hide every longer value that a Secret has held, and a failure could not show which one it saw. */
export const FIRST = "v1";
export const SECOND = "v2";
export const THIRD = "v3";

export const MEMORY = { emptyDir: { medium: "Memory" } };

export function fieldItem(path: string, fieldPath: string, mode?: number): object {
  return { path, fieldRef: { fieldPath }, mode };
}
