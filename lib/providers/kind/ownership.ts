import { randomBytes } from "node:crypto";
import { mkdir, readdir, readFile, rm } from "node:fs/promises";
import { HostError } from "../../base/errors.js";
import { pace } from "../../base/pace.js";
import { withLock } from "../../base/lock.js";
import { homePath } from "../../base/paths.js";
import { poll } from "../../base/poll.js";
import { identify, isAlive, killGroup, readIdentity, type ProcessIdentity } from "../../base/process.js";
import { nonEmptyLines } from "../../base/text.js";
import { replaceFile, replaceFileSync } from "../../base/whole-file.js";
import { isEngineSilent, type Engine } from "./engine/engine.js";
import { killing } from "./node/kill.js";

/** kind labels its nodes with the first; containers that nodeproof starts beside them get the second. */
export const KIND_LABEL = "io.x-k8s.kind.cluster";
export const COMPANION_LABEL = "nodeproof.cluster";

const CREATOR_FILE = "creator.json";
/** The engine finishes creating a container even when its client was killed, so none may appear for this long. */
const QUIET_MS = 2000;

/** Written before a cluster is created. Only a cluster with a record is ever removed. */
export interface ClusterRecord {
  name: string;
  engine: string;
  owner: ProcessIdentity;
  /** Left on purpose: only `nodeproof clean` removes it. */
  kept: boolean;
  reuseKey?: string;
}

export function clusterPath(name: string, ...parts: string[]): string {
  return homePath("clusters", name, ...parts);
}

export function saveRecord(record: ClusterRecord): Promise<void> {
  return replaceFile(clusterPath(record.name, "record.json"), JSON.stringify(record));
}

export async function claimCluster(engine: Engine): Promise<ClusterRecord> {
  const name = `nodeproof-${randomBytes(4).toString("hex")}`;
  const record = { name, engine: engine.env.DOCKER_HOST, owner: identify(), kept: false };
  await mkdir(clusterPath(name), { recursive: true, mode: 0o700 });
  await saveRecord(record);
  return record;
}

export async function readRecords(): Promise<ClusterRecord[]> {
  const names = await readdir(homePath("clusters")).catch(() => []);
  const texts = await Promise.all(
    names.map((name) => readFile(clusterPath(name, "record.json"), "utf8").catch(() => "")),
  );
  return texts.filter(Boolean).map((text) => JSON.parse(text) as ClusterRecord);
}

/** Becomes the owner of a kept cluster, which locks it against other runs for as long as this process lives. */
export function adoptCluster(engine: Engine, reuseKey: string): Promise<ClusterRecord | undefined> {
  return withLock("clusters", undefined, async () => {
    const found = (await ownerless(engine)).find((record) => record.reuseKey === reuseKey);
    const record = found && { ...found, owner: identify(), kept: false, reuseKey: undefined };
    if (record) await saveRecord(record);
    return record;
  });
}

async function ownerless(engine: Engine): Promise<ClusterRecord[]> {
  return (await readRecords()).filter((record) => record.engine === engine.env.DOCKER_HOST && !isAlive(record.owner));
}

export async function containersOf(engine: Engine, cluster: string, label = KIND_LABEL): Promise<string[]> {
  const list = ["ps", "--all", "--format", "{{.Names}}", "--filter", `label=${label}=${cluster}`];
  const names = nonEmptyLines(await engine.docker(list, { patience: 15 }));
  return names.sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
}

/** Notes the process that creates the cluster. It outlives a killed run, and would go on making containers. */
export function recordCreator(name: string, pid: number): void {
  replaceFileSync(clusterPath(name, CREATOR_FILE), JSON.stringify(identify(pid)));
}

export function forgetCreator(name: string): Promise<void> {
  return rm(clusterPath(name, CREATOR_FILE));
}

/** Ends a creation that is still going on, and returns whether one was cut short, now or earlier. */
async function stopCreator(name: string): Promise<boolean> {
  const creator = await readIdentity(clusterPath(name, CREATOR_FILE));
  if (creator && isAlive(creator)) killGroup(creator.pid);
  return creator !== undefined;
}

export async function removeContainers(engine: Engine, name: string): Promise<void> {
  const quietAt = Date.now() + ((await stopCreator(name)) ? QUIET_MS : 0);
  await engine.revive();
  const attempt = async (): Promise<void> => {
    const left = [...(await containersOf(engine, name)), ...(await containersOf(engine, name, COMPANION_LABEL))];
    if (left.length === 0 && Date.now() >= quietAt) return;
    if (left.length > 0) await killing(engine, ["rm", "--force", "--volumes"], left, { patience: 60 });
    throw new HostError(`containers of ${name} remain: ${left.join(", ")}`);
  };
  await poll(attempt, {
    patience: pace.unhurried(180),
    isPending: (error) => !isEngineSilent(error),
  });
}

export async function removeCluster(engine: Engine, name: string): Promise<void> {
  await removeContainers(engine, name);
  await rm(clusterPath(name), { recursive: true, force: true });
}

/** Removes the clusters on this engine whose run has ended, and returns their names. */
export function sweepClusters(
  engine: Engine,
  { alsoKept, only }: { alsoKept: boolean; only?: string },
): Promise<string[]> {
  return withLock("clusters", undefined, async () => {
    const orphans = (await ownerless(engine)).filter(
      ({ name, kept }) => (alsoKept || !kept) && name === (only ?? name),
    );
    for (const { name } of orphans) await removeCluster(engine, name);
    return orphans.map(({ name }) => name);
  });
}
