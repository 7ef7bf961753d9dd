import { readFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { errorCode } from "./errors.js";

/** A process id together with its start time, so that a recycled id is not taken for the same process. */
export interface ProcessIdentity {
  pid: number;
  started?: string;
}

function statFields(pid: number): string[] | undefined {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
    return stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  } catch {
    return undefined;
  }
}

export function identify(pid: number = process.pid): ProcessIdentity {
  return { pid, started: statFields(pid)?.[19] };
}

/** Undefined when the file is missing, or was cut short by a crash. */
export async function readIdentity(file: string): Promise<ProcessIdentity | undefined> {
  try {
    return JSON.parse(await readFile(file, "utf8")) as ProcessIdentity;
  } catch (error) {
    if (error instanceof SyntaxError || errorCode(error) === "ENOENT") return undefined;
    throw error;
  }
}

export function isAlive({ pid, started }: ProcessIdentity): boolean {
  const fields = statFields(pid);
  if (fields) return fields[0] !== "Z" && fields[19] === started;
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) === "EPERM";
  }
}

export function killGroup(leader: number | undefined): void {
  try {
    if (leader !== undefined) process.kill(-leader, "SIGKILL");
  } catch (error) {
    if (errorCode(error) !== "ESRCH") throw error;
  }
}
