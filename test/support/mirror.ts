import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { createServer, type AddressInfo } from "node:net";
import { join } from "node:path";
import { tryExec } from "../../lib/base/exec.js";
import { homePath } from "../../lib/base/paths.js";
import { poll } from "../../lib/base/poll.js";
import { nonEmptyLines } from "../../lib/base/text.js";
import { versionCatalogue } from "../../lib/model/catalogue.js";
import { withScratch } from "../../lib/providers/kind/engine/scratch.js";
import { TEST_REGISTRY, WORKLOAD_BUSYBOX } from "../../lib/providers/kind/image/references.js";
import { chooseRelease, officialImage } from "../../lib/providers/kind/image/releases.js";
import type { ImageContext } from "../../lib/providers/kind/image/store.js";
import * as standIns from "./stand-ins.js";

/** The path in the mirror under which the node image has `registry.mirrors`, and the others are under library/. */
export const WITH_MIRRORS = "with-mirrors";
/** A version whose image in the mirror only claims to be it. */
export const CLAIMED_VERSION = "1.36.4";
/** The minor that DynamicKubeletConfig prefers. */
const OLD_MINOR = "1.21";

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** Removes what was pulled from the mirror, so that the next run pulls again. */
export async function forgetPulls({ engine }: Pick<ImageContext, "engine">, host: string): Promise<void> {
  const all = nonEmptyLines(await engine.docker(["image", "ls", "--format", "{{.Repository}}:{{.Tag}}"]));
  const pulled = all.filter((name) => name.startsWith(`${host}/`));
  if (pulled.length > 0) await engine.tryDocker(["image", "rm", "--force", ...pulled]);
}

async function fill(context: ImageContext, host: string): Promise<void> {
  const { engine, signal, say } = context;
  say("building the stand-ins for the official images, once");
  const official = officialImage(standIns.STAND_IN_VERSION);
  const [node, withMirrors] = [`${host}/${official}`, `${host}/${WITH_MIRRORS}/${official}`];
  const claiming = `${host}/${officialImage(CLAIMED_VERSION)}`;
  await standIns.buildNodeImage(context, node, standIns.STAND_IN_VERSION);
  await standIns.deriveWithMirrors(context, node, withMirrors);
  await standIns.deriveClaiming(context, node, claiming, CLAIMED_VERSION);
  await standIns.buildBusybox(context, `${host}/${WORKLOAD_BUSYBOX}`);
  await standIns.buildRegistry(context, `${host}/${TEST_REGISTRY}`);
  const names = [node, withMirrors, claiming];
  // A default run asks for the pinned patches, and goes by the version that it finds in an image.
  const pinned = (version: string): string =>
    `${host}/${officialImage(chooseRelease({ version, source: "registry" }).registry ?? "")}`;
  await engine.docker(["tag", node, pinned(versionCatalogue().default)]);
  await standIns.buildNodeImage(context, pinned(OLD_MINOR), OLD_MINOR);
  names.push(pinned(versionCatalogue().default), pinned(OLD_MINOR));
  for (const name of [WORKLOAD_BUSYBOX, TEST_REGISTRY]) {
    await engine.docker(["tag", `${host}/${name}`, `${host}/${WITH_MIRRORS}/library/${name}`]);
    names.push(`${host}/${name}`, `${host}/${WITH_MIRRORS}/library/${name}`);
  }
  for (const name of names) await engine.docker(["push", "--quiet", name], { signal });
  await forgetPulls(context, host);
}

/** Runs a real registry on loopback that holds the stand-ins under their official names, for as long as `use` runs. */
export async function withMirror<T>(context: ImageContext, use: (host: string) => Promise<T>): Promise<T> {
  const storage = homePath("stand-ins", await standIns.recipeHash(context));
  const filled = join(storage, "filled");
  if (!existsSync(filled)) await rm(homePath("stand-ins"), { recursive: true, force: true });
  await mkdir(storage, { recursive: true });
  const host = `127.0.0.1:${await freePort()}`;
  return withScratch(async (scratch) => {
    const program = await standIns.unpackRegistry(scratch, context.signal);
    const config = join(scratch, "config.yaml");
    const settings = { version: "0.1", storage: { filesystem: { rootdirectory: storage } }, http: { addr: host } };
    await writeFile(config, JSON.stringify(settings));
    const stop = new AbortController();
    const serving = tryExec(program, ["serve", config], { signal: stop.signal, patience: 24 * 3600 });
    try {
      await poll(
        () => fetch(`http://${host}/v2/`).catch(() => Promise.reject(new Error("the registry did not start"))),
        { patience: 30 },
      );
      if (!existsSync(filled)) await fill(context, host);
      await writeFile(filled, "");
      return await use(host);
    } finally {
      stop.abort();
      await serving.catch(() => undefined);
      await forgetPulls(context, host);
    }
  });
}
