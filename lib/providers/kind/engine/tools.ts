import { chmod, copyFile, mkdir, rename } from "node:fs/promises";
import { homePath } from "../../../base/paths.js";

/** Puts a program among nodeproof's own tools, whole or not at all. */
export async function installTool(source: string, name: string): Promise<string> {
  const tool = homePath("bin", name);
  const draft = `${tool}.${process.pid}`;
  await mkdir(homePath("bin"), { recursive: true });
  await copyFile(source, draft);
  await chmod(draft, 0o755);
  await rename(draft, tool);
  return tool;
}
