import { resolve } from "node:path";
import type { PackageDefinition, ServiceDefinition } from "@grpc/proto-loader";
import { fixturePath } from "../../../base/paths.js";

/** A gRPC service by its full name, and the file of fixtures/grpc that defines it. */
export interface Service {
  file: string;
  name: string;
  /** The name under which it is called, if that is another: versions of one API often differ in nothing else. */
  calledAs?: string;
}

const definitions: Map<string, Promise<PackageDefinition>> = new Map();

// The library is imported on first use, because loading it would slow down every `list`.
export async function define({ file, name, calledAs = name }: Service): Promise<ServiceDefinition> {
  const { load } = await import("@grpc/proto-loader");
  const path = resolve(fixturePath("grpc"), file);
  const definition = definitions.get(path) ?? load(path, { defaults: true, longs: Number, enums: String });
  definitions.set(path, definition);
  const methods = Object.entries((await definition)[name] as ServiceDefinition);
  return Object.fromEntries(methods.map(([method, each]) => [method, { ...each, path: `/${calledAs}/${method}` }]));
}
