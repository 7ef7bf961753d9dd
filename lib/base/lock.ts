import { mkdir, rename, rm, rmdir, readdir, writeFile } from "node:fs/promises";
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { errorCode, HostError } from "./errors.js";
import { pace } from "./pace.js";
import { homePath } from "./paths.js";
import { poll } from "./poll.js";
import { identify, isAlive, readIdentity } from "./process.js";

// A lock is a folder that holds one file, which names its owner. Renaming a folder succeeds only onto an empty or a
// missing one, so taking a lock is atomic, and removing a dead owner's file can never free a living owner's lock.
// Lock libraries judge an owner by a heartbeat, which a busy host misses.

async function evictDeadOwner(lock: string): Promise<void> {
  for (const file of await readdir(lock).catch(() => [])) {
    const owner = await readIdentity(join(lock, file));
    if (!owner || !isAlive(owner)) await rm(join(lock, file), { force: true });
  }
}

/** Takes the named lock and returns its release, or undefined while a living process holds it. */
async function tryLock(name: string): Promise<(() => Promise<void>) | undefined> {
  const lock = homePath("locks", name);
  const ticket = randomUUID();
  const draft = `${lock}.${ticket}`;
  await mkdir(draft, { recursive: true });
  await writeFile(join(draft, ticket), JSON.stringify(identify()));
  await evictDeadOwner(lock);
  try {
    await rename(draft, lock);
  } catch (error) {
    await rm(draft, { recursive: true });
    if (errorCode(error) === "ENOTEMPTY" || errorCode(error) === "EEXIST") return undefined;
    throw error;
  }
  return async () => {
    await rm(join(lock, ticket), { force: true });
    await rmdir(lock).catch(() => undefined);
  };
}

/** Runs work while no other nodeproof process holds the same lock. */
export async function withLock<T>(name: string, signal: AbortSignal | undefined, work: () => Promise<T>): Promise<T> {
  const release = await poll(
    async () => {
      const taken = await tryLock(name);
      if (!taken)
        throw new HostError(`another nodeproof process holds the lock "${name}"`, "Let it finish, or end it.");
      return taken;
    },
    { patience: pace.unhurried(1800), signal, isPending: (error) => error instanceof HostError },
  );
  try {
    return await work();
  } finally {
    await release();
  }
}
