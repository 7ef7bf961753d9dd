import { createHash } from "node:crypto";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { pods, uniqueName, type TestNode } from "nodeproof";

/** The `config` of an OCI image. */
export interface ImageConfig {
  Entrypoint?: string[];
  Cmd?: string[];
  Env?: string[];
  WorkingDir?: string;
  User?: string;
}

/** The user app, who is also a member of the group extra. */
const ACCOUNTS = { "etc/passwd": "app:x:1234:2345::/tmp:/bin/sh\n", "etc/group": "app:x:2345:\nextra:x:3456:app\n" };

const WORKLOAD_FILES = "cd /; tar -c `ls -d bin lib lib64 2>/dev/null` | base64";

async function tarOf(files: Record<string, string | Buffer>): Promise<Buffer> {
  const archive = (await import("tar-stream")).pack();
  for (const [name, content] of Object.entries(files)) archive.entry({ name }, content);
  archive.finalize();
  return buffer(archive);
}

function digestOf(content: string | Buffer): string {
  return createHash("sha256").update(content).digest("hex");
}

/** Puts the workload's programs and ACCOUNTS on the node as an image for each config, and returns their references. */
export async function loadImages<Name extends string>(
  node: TestNode,
  configs: Record<Name, ImageConfig>,
): Promise<Record<Name, string>> {
  const source = await node.run(pods.idle({ name: "source" }));
  const contents = [Buffer.from(await source.sh(WORKLOAD_FILES), "base64"), await tarOf(ACCOUNTS)];
  const layers = Object.fromEntries(contents.map((layer) => [`${digestOf(layer)}.tar`, layer]));
  const rootfs = { type: "layers", diff_ids: contents.map((layer) => `sha256:${digestOf(layer)}`) };
  const { architecture } = (await node.object()).status?.nodeInfo ?? {};
  const images = Object.entries<ImageConfig>(configs).map(([name, { Env = [], ...config }]) => {
    const json = JSON.stringify({
      architecture,
      os: "linux",
      config: { Env: ["PATH=/bin", ...Env], ...config },
      rootfs,
    });
    return { name, json, file: `${digestOf(json)}.json`, reference: `nodeproof.test/${uniqueName(name)}:1` };
  });
  const manifest = images.map(({ file, reference }) => ({
    Config: file,
    RepoTags: [reference],
    Layers: Object.keys(layers),
  }));
  const files = Object.fromEntries(images.map(({ file, json }) => [file, json]));

  const folder = await mkdtemp(join(tmpdir(), "nodeproof-image-"));
  node.defer(() => rm(folder, { recursive: true }));
  const archive = join(folder, "images.tar");
  await writeFile(archive, await tarOf({ ...layers, ...files, "manifest.json": JSON.stringify(manifest) }));
  await node.loadImage(archive);
  return Object.fromEntries(images.map(({ name, reference }) => [name, reference])) as Record<Name, string>;
}
