import { uniqueName, type TestNode } from "nodeproof";
import { foldersOf, mapValues } from "./files.js";

export type Values = Record<string, string | Buffer>;

/** A ConfigMap or a Secret, which need not exist yet. */
export class KeyObject {
  readonly kind: "ConfigMap" | "Secret";
  readonly name: string;
  private readonly node: TestNode;
  private readonly collection: string;

  constructor(node: TestNode, kind: KeyObject["kind"], name = uniqueName("keys"), namespace = node.namespace) {
    this.node = node;
    this.kind = kind;
    this.name = name;
    this.collection = `/api/v1/namespaces/${namespace}/${kind.toLowerCase()}s`;
  }

  async create(values: Values, fields: { immutable?: boolean } = {}): Promise<this> {
    await this.node.create(this.collection, { metadata: { name: this.name }, ...this.encode(values), ...fields });
    return this;
  }

  /** Sets these keys, and removes those that are null. */
  async edit(values: Record<string, string | null>): Promise<void> {
    await this.node.api.patch(`${this.collection}/${this.name}`, this.encode(values));
  }

  delete(): Promise<void> {
    return this.node.api.delete(`${this.collection}/${this.name}`);
  }

  private encode(values: Record<string, string | Buffer | null>): object {
    const base64 = (some: typeof values): object =>
      mapValues(some, (value) => (value === null ? null : Buffer.from(value).toString("base64")));
    if (this.kind === "Secret") return { data: base64(values) };
    const where = (binary: boolean): typeof values =>
      Object.fromEntries(Object.entries(values).filter(([, value]) => Buffer.isBuffer(value) === binary));
    return { data: where(false), binaryData: base64(where(true)) };
  }
}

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
