import { basename } from "node:path";
import { parse, stringify } from "smol-toml";
import { isPlainObject, mergePatch, type PlainObject } from "../../../base/objects.js";

export const REGISTRY_HOSTS_FOLDER = "/etc/containerd/certs.d";

export type CgroupDriver = "cgroupfs" | "systemd";

function at(table: unknown, ...path: string[]): PlainObject {
  const value = path.reduce((inner, key) => (isPlainObject(inner) ? inner[key] : undefined), table);
  return isPlainObject(value) ? value : {};
}

function text(value: unknown): string | undefined {
  return typeof value === "string" && value !== "" ? value : undefined;
}

/** Go tells 1 from 1.0, so the difference must survive. */
function write(table: PlainObject): string {
  return stringify(table, { numbersAsFloat: true });
}

/** An endpoint with a path of its own is used as it is, and any other gets /v2. */
function hostsFile(endpoints: string[]): string {
  const hosts = endpoints.map((endpoint) => {
    const hasPath = /[^/:]\/[^/]/.test(endpoint);
    return [endpoint, { capabilities: ["pull", "resolve"], ...(hasPath && { override_path: true }) }] as const;
  });
  return write({ host: Object.fromEntries(hosts) });
}

/** containerd's config.toml. From its version 3, the settings of CRI are divided between two plugins. */
export class ContainerdConfig {
  private readonly table: PlainObject;
  private readonly imagesPlugin: string;
  private readonly runtimePlugin: string;

  constructor(toml: string) {
    this.table = parse(toml, { integersAsBigInt: true });
    const version = Number(this.table.version ?? 1);
    const cri = version === 1 ? "cri" : "io.containerd.grpc.v1.cri";
    this.imagesPlugin = version < 3 ? cri : "io.containerd.cri.v1.images";
    this.runtimePlugin = version < 3 ? cri : "io.containerd.cri.v1.runtime";
  }

  get snapshotter(): string {
    const images = at(this.table, "plugins", this.imagesPlugin);
    return text(images.snapshotter) ?? text(at(images, "containerd").snapshotter) ?? "overlayfs";
  }

  /** The program that creates the containers of pods with no RuntimeClass. */
  get ociRuntime(): string {
    return text(this.defaultOptions.BinaryName) ?? "runc";
  }

  get cgroupDriver(): CgroupDriver {
    return this.defaultOptions.SystemdCgroup === true ? "systemd" : "cgroupfs";
  }

  /** A patch for kind's containerdConfigPatches that gives every runc handler this driver. */
  cgroupDriverPatch(driver: CgroupDriver): string {
    const handlers = Object.entries(this.handlers).filter(([, handler]) =>
      text(at(handler).runtime_type)?.includes("runc"),
    );
    const options = { SystemdCgroup: driver === "systemd" };
    const runtimes = Object.fromEntries(handlers.map(([name]) => [name, { options }]));
    return write({ plugins: { [this.runtimePlugin]: { containerd: { runtimes } } } });
  }

  /**
   * The files that make containerd look for registries in REGISTRY_HOSTS_FOLDER, by path, or nothing if it already does
   * or cannot. It loads no CRI with both that and the older `mirrors`, so those move into the folder.
   */
  withHostsFolder(): { config: string; hosts: Record<string, string> } | undefined {
    const registry = at(this.table, "plugins", this.imagesPlugin, "registry");
    const hasTls = Object.values(at(registry, "configs")).some((config) => at(config).tls !== undefined);
    if (text(registry.config_path) || hasTls) return undefined;
    const hosts = Object.entries(at(registry, "mirrors")).map(([host, mirror]): [string, string] => [
      `${REGISTRY_HOSTS_FOLDER}/${host === "*" ? "_default" : host}/hosts.toml`,
      hostsFile([at(mirror).endpoint ?? []].flat().flatMap((endpoint) => text(endpoint) ?? [])),
    ]);
    const patch = {
      plugins: { [this.imagesPlugin]: { registry: { config_path: REGISTRY_HOSTS_FOLDER, mirrors: null } } },
    };
    return { config: write(mergePatch(this.table, patch)), hosts: Object.fromEntries(hosts) };
  }

  /**
   * The config that puts the OCI runtimes among these programs to use, or nothing if this one does. One alone runs all
   * pods. Beside runc, crun is the handler of that name.
   */
  withOciRuntimes(programs: string[]): string | undefined {
    const [program, second] = ["crun", "runc"].filter((name) => programs.includes(name));
    if (!program || (second ? program in this.handlers : program === basename(this.ociRuntime))) return undefined;
    const handler = mergePatch(at(this.handlers, this.defaultHandler), { options: { BinaryName: program } });
    const runtimes = { [second ? program : this.defaultHandler]: handler };
    return write(mergePatch(this.table, { plugins: { [this.runtimePlugin]: { containerd: { runtimes } } } }));
  }

  private get handlers(): PlainObject {
    return at(this.table, "plugins", this.runtimePlugin, "containerd", "runtimes");
  }

  private get defaultHandler(): string {
    return text(at(this.table, "plugins", this.runtimePlugin, "containerd").default_runtime_name) ?? "runc";
  }

  private get defaultOptions(): PlainObject {
    return at(this.handlers, this.defaultHandler, "options");
  }
}
