import { randomBytes } from "node:crypto";
import { readFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { pack } from "tar-stream";
import type { ContainerRuntimeClient, StartedTestContainer } from "testcontainers";
import { HostError, messageOf } from "../../base/errors.js";
import { sha256 } from "../../base/text.js";
import type { PushedImage, Registry, RegistryCredentials, RegistryOptions } from "../registry.js";
import { imageConfig } from "./image/archive.js";
import { REGISTRY_HOSTS_FOLDER } from "./node/containerd-config.js";
import { KIND_NETWORK } from "./kind.js";
import { COMPANION_LABEL } from "./ownership.js";

const PORT = 5000;
const CONFIG = { version: "0.1", storage: { filesystem: { rootdirectory: "/images" } }, http: { addr: `:${PORT}` } };
const MANIFEST_TYPE = "application/vnd.oci.image.manifest.v1+json";

/** The one account of a registry with authentication. It guards nothing but a spec's own images. */
const ACCOUNT: RegistryCredentials = { username: "nodeproof", password: "nodeproof-test-password" };
/** The registry takes only bcrypt, and computes it for each request, so this has the lowest cost. */
const HTPASSWD = "nodeproof:$2y$04$nodeproofregistrysalt.bF8qCY4Oy6eve5wzPWFwzdcmwyx0sbG\n";
const AUTH = { htpasswd: { realm: "nodeproof", path: "/htpasswd" } };

export interface RegistrySource {
  image: string;
  program: string;
  /** The root filesystem of the images to push. */
  workloadLayer: string;
  architecture: string;
}

/** A registry in a container on the cluster's network. */
export class KindRegistry implements Registry {
  readonly host: string = `images-${randomBytes(3).toString("hex")}.nodeproof.test`;
  readonly mirrorFile: { path: string; content: string };
  readonly credentials: RegistryCredentials = { ...ACCOUNT };
  private readonly container: StartedTestContainer;
  private readonly source: RegistrySource;
  private readonly signal: AbortSignal;
  private lastPush: Promise<unknown> = Promise.resolve();
  /** Each as "REPOSITORY@DIGEST". */
  private readonly blobs: Set<string> = new Set();

  private constructor(container: StartedTestContainer, source: RegistrySource, signal: AbortSignal) {
    this.container = container;
    this.source = source;
    this.signal = signal;
    // As the server too, or containerd would look the made-up name up when the mirror lacks an image.
    const url = `http://${container.getIpAddress(KIND_NETWORK)}:${PORT}`;
    this.mirrorFile = {
      path: `${REGISTRY_HOSTS_FOLDER}/${this.host}/hosts.toml`,
      content: `server = "${url}"\n\n[host."${url}"]\ncapabilities = ["pull", "resolve"]\n`,
    };
  }

  static async start(
    source: RegistrySource,
    cluster: string,
    signal: AbortSignal,
    { authentication = false }: RegistryOptions = {},
  ): Promise<KindRegistry> {
    const config = authentication ? { ...CONFIG, auth: AUTH } : CONFIG;
    const { GenericContainer, Wait } = await import("testcontainers");
    // testcontainers publishes a port on every interface, and this registry takes pushes from anyone.
    class OnLoopback extends GenericContainer {
      protected override beforeContainerCreated(): Promise<void> {
        this.hostConfig.PortBindings = { [`${PORT}/tcp`]: [{ HostIp: "127.0.0.1", HostPort: "0" }] };
        return Promise.resolve();
      }
    }
    try {
      const container = await new OnLoopback(source.image)
        .withLabels({ [COMPANION_LABEL]: cluster })
        .withNetworkMode(KIND_NETWORK)
        .withCopyContentToContainer([
          { content: JSON.stringify(config), target: "/registry.yaml" },
          { content: HTPASSWD, target: AUTH.htpasswd.path },
        ])
        .withEntrypoint([source.program])
        .withCommand(["serve", "/registry.yaml"])
        .withExposedPorts(PORT)
        .withWaitStrategy(Wait.forLogMessage("listening on"))
        .start();
      return new KindRegistry(container, source, signal);
    } catch (error) {
      throw new HostError(`the registry did not start: ${messageOf(error)}`);
    }
  }

  reference(name: string): string {
    return `${this.host}/${name}`;
  }

  push(name: string, marker: string = name): Promise<PushedImage> {
    // One at a time: while the registry stores the shared layer again, it rejects a manifest that names it.
    const pushed = this.lastPush.then(() => this.pushImage(name, marker));
    this.lastPush = pushed.catch(() => undefined);
    return pushed;
  }

  private async pushImage(name: string, marker: string): Promise<PushedImage> {
    const [repository = name, tag = "latest"] = name.split(":");
    const top = pack();
    top.entry({ name: "marker" }, marker);
    top.entry({ name: "unique" }, randomBytes(16).toString("hex"));
    top.finalize();
    const layers = [await readFile(this.source.workloadLayer), await buffer(top)];
    const config = Buffer.from(
      imageConfig({ architecture: this.source.architecture, command: ["sh"] }, layers.map(sha256)),
    );
    const manifest = JSON.stringify({
      schemaVersion: 2,
      mediaType: MANIFEST_TYPE,
      config: await this.pushBlob(repository, "config.v1+json", config),
      layers: await Promise.all(layers.map((layer) => this.pushBlob(repository, "layer.v1.tar", layer))),
    });
    await this.send("PUT", `/v2/${repository}/manifests/${tag}`, manifest, MANIFEST_TYPE);
    return { reference: this.reference(name), digest: `sha256:${sha256(manifest)}` };
  }

  async pause(): Promise<void> {
    await (await this.engineHandle()).pause();
  }

  async resume(): Promise<void> {
    await (await this.engineHandle()).unpause();
  }

  async stop(): Promise<void> {
    await (await this.engineHandle()).remove({ force: true, v: true });
  }

  private async engineHandle(): Promise<ReturnType<ContainerRuntimeClient["container"]["getById"]>> {
    const { getContainerRuntimeClient } = await import("testcontainers");
    return (await getContainerRuntimeClient()).container.getById(this.container.getId());
  }

  private async pushBlob(repository: string, type: string, blob: Buffer): Promise<object> {
    const digest = `sha256:${sha256(blob)}`;
    if (!this.blobs.has(`${repository}@${digest}`)) {
      const upload = await this.send("POST", `/v2/${repository}/blobs/uploads/`);
      await this.send("PUT", `${upload.headers.get("location")}&digest=${digest}`, blob, "application/octet-stream");
      this.blobs.add(`${repository}@${digest}`);
    }
    return { mediaType: `application/vnd.oci.image.${type}`, digest, size: blob.length };
  }

  private async send(
    method: string,
    path: string,
    body?: string | Buffer,
    contentType = "text/plain",
  ): Promise<Response> {
    const url = new URL(path, `http://${this.container.getHost()}:${this.container.getMappedPort(PORT)}`);
    const authorization = `Basic ${btoa(`${ACCOUNT.username}:${ACCOUNT.password}`)}`;
    const headers = { "content-type": contentType, authorization };
    const response = await fetch(url, { method, body, headers, signal: this.signal });
    const answer = await response.text();
    if (!response.ok)
      throw new HostError(`the registry answered ${response.status} to ${method} ${url.pathname}: ${answer}`);
    return response;
  }
}
