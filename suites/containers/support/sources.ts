import { uniqueName, type Container, type TestNode } from "nodeproof";
import type { EnvVar } from "./process.js";

type EnvFrom = NonNullable<Container["envFrom"]>[number];
type Values = Record<string, string | Buffer>;

/** A kind of object that variables can come from. */
export interface Source {
  kind: string;
  /** Returns the object's name. */
  create: (node: TestNode, values: Values, name?: string) => Promise<string>;
  update: (node: TestNode, name: string, values: Values) => Promise<unknown>;
  key: (variable: string, selector: { name: string; key: string; optional?: boolean }) => EnvVar;
  whole: (reference: { name: string; optional?: boolean }, prefix?: string) => EnvFrom;
  volume: (name: string) => object;
}

function storedIn(resource: string, encoding: BufferEncoding): Pick<Source, "create" | "update"> {
  const collection = (node: TestNode): string => `/api/v1/namespaces/${node.namespace}/${resource}`;
  const encode = (values: Values): object =>
    Object.fromEntries(Object.entries(values).map(([key, value]) => [key, Buffer.from(value).toString(encoding)]));
  return {
    async create(node, values, name = uniqueName("source")): Promise<string> {
      await node.create(collection(node), { metadata: { name }, data: encode(values) });
      return name;
    },
    update: (node, name, values) => node.api.patch(`${collection(node)}/${name}`, { data: encode(values) }),
  };
}

export const CONFIG_MAP: Source = {
  kind: "ConfigMap",
  ...storedIn("configmaps", "utf8"),
  key: (name, configMapKeyRef) => ({ name, valueFrom: { configMapKeyRef } }),
  whole: (configMapRef, prefix) => ({ configMapRef, prefix }),
  volume: (name) => ({ configMap: { name } }),
};

export const SECRET: Source = {
  kind: "Secret",
  ...storedIn("secrets", "base64"),
  key: (name, secretKeyRef) => ({ name, valueFrom: { secretKeyRef } }),
  whole: (secretRef, prefix) => ({ secretRef, prefix }),
  volume: (secretName) => ({ secret: { secretName } }),
};

export const SOURCES: Source[] = [CONFIG_MAP, SECRET];
