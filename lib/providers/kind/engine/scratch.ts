import { mkdir, mkdtemp, readdir, rm } from "node:fs/promises";
import { homePath } from "../../../base/paths.js";
import { identify, isAlive } from "../../../base/process.js";

/** Lends a temporary folder on the cache's file system, so that finished files can be renamed into place. */
export async function withScratch<T>(use: (folder: string) => Promise<T>): Promise<T> {
  await mkdir(homePath("scratch"), { recursive: true });
  const { pid, started } = identify();
  const folder = await mkdtemp(homePath("scratch", `${pid}-${started ?? ""}-`));
  try {
    return await use(folder);
  } finally {
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** Removes the temporary folders of processes that were killed. */
export async function sweepScratch(): Promise<void> {
  for (const name of await readdir(homePath("scratch")).catch(() => [])) {
    const [pid, started] = name.split("-");
    if (!isAlive({ pid: Number(pid), started })) await rm(homePath("scratch", name), { recursive: true, force: true });
  }
}
