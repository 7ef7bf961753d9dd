import { type Container, type TestNode } from "nodeproof";
import { KeyObject, type Values } from "../../support/key-object.js";
import type { EnvVar } from "./process.js";

type EnvFrom = NonNullable<Container["envFrom"]>[number];

/** A kind of object that variables can come from. */
export interface Source {
  kind: string;
  /** Returns the object's name. */
  create: (node: TestNode, values: Values, name?: string) => Promise<string>;
  update: (node: TestNode, name: string, values: Record<string, string>) => Promise<unknown>;
  key: (variable: string, selector: { name: string; key: string; optional?: boolean }) => EnvVar;
  whole: (reference: { name: string; optional?: boolean }, prefix?: string) => EnvFrom;
  volume: (name: string) => object;
}

function objectsOf(kind: KeyObject["kind"]): Pick<Source, "kind" | "create" | "update"> {
  return {
    kind,
    create: async (node, values, name) => (await new KeyObject(node, kind, name).create(values)).name,
    update: (node, name, values) => new KeyObject(node, kind, name).edit(values),
  };
}

export const CONFIG_MAP: Source = {
  ...objectsOf("ConfigMap"),
  key: (name, configMapKeyRef) => ({ name, valueFrom: { configMapKeyRef } }),
  whole: (configMapRef, prefix) => ({ configMapRef, prefix }),
  volume: (name) => ({ configMap: { name } }),
};

export const SECRET: Source = {
  ...objectsOf("Secret"),
  key: (name, secretKeyRef) => ({ name, valueFrom: { secretKeyRef } }),
  whole: (secretRef, prefix) => ({ secretRef, prefix }),
  volume: (secretName) => ({ secret: { secretName } }),
};

export const SOURCES: Source[] = [CONFIG_MAP, SECRET];
