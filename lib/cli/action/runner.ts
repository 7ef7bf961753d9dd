// What a command needs of the runner.
import { existsSync } from "node:fs";
import { tryExec } from "../../base/exec.js";
import { inotifyLimit } from "../../providers/kind/engine/capabilities.js";
import { valuesOf } from "./arguments.js";

const ENGINE_COMMANDS = ["run", "verify", "qualify", "explore", "image", "setup", "doctor", "clean"];
const WITHOUT_ENGINE = ["--offline", "--kubeconfig", "--needed", "--help", "-h"];
const INOTIFY_LIMITS = { max_user_instances: 1024, max_user_watches: 524288 } as const;
const ROOT_HOME = "/var/cache/nodeproof";

export function needsEngine(args: string[]): boolean {
  const sides = ["--baseline", "--candidate"].flatMap((option) => valuesOf(args, option));
  const comparesReports = sides.length === 2 && sides.every((side) => existsSync(side));
  const isGiven = (option: string): boolean => valuesOf(args, option).length > 0;
  return ENGINE_COMMANDS.includes(args[0] ?? "") && !comparesReports && !WITHOUT_ENGINE.some(isGiven);
}

/** The arguments of `setup`, with each release that the command names, since a new one may need a newer kind. */
export function setupArguments(args: string[]): string[] {
  const versions = ["--kubernetes", "--image", "--baseline", "--candidate"]
    .flatMap((option) => valuesOf(args, option))
    .flatMap((value) => (existsSync(value) ? [] : value.split(",")))
    .flatMap((value) => /(?:^|:)v?(1\.\d+)\b/.exec(value.trim())?.[1] ?? []);
  return ["setup", ...(versions.length > 0 ? ["--kubernetes", [...new Set(versions)].join(",")] : [])];
}

/**
 * The words that make a command run as root, which building a node image needs. There are none if this is root already,
 * or may not become root. Root gets a home of its own, so that the user's stays writable.
 */
export async function rootPrefix(): Promise<string[]> {
  if (process.platform !== "linux" || process.getuid?.() === 0) return [];
  const { PATH = "", NODEPROOF_HOME } = process.env;
  const sudo = [
    "--non-interactive",
    "--preserve-env",
    "env",
    `PATH=${PATH}`,
    `NODEPROOF_HOME=${NODEPROOF_HOME || ROOT_HOME}`,
  ];
  return (await tryExec("sudo", [...sudo, "true"])).exitCode === 0 ? ["sudo", ...sudo] : [];
}

/** Several nodes exhaust the usual limits. If they cannot be raised, a run uses fewer lanes. */
export async function raiseLimits(root: string[]): Promise<void> {
  for (const name of Object.keys(INOTIFY_LIMITS) as (keyof typeof INOTIFY_LIMITS)[]) {
    if ((inotifyLimit(name) ?? Infinity) >= INOTIFY_LIMITS[name]) continue;
    const [program = "", ...args] = [...root, "sysctl", `fs.inotify.${name}=${INOTIFY_LIMITS[name]}`];
    const { exitCode, stdout, stderr } = await tryExec(program, args);
    console.log(exitCode === 0 ? stdout : `fs.inotify.${name} could not be raised: ${stderr}`);
  }
}

/** Gives what root wrote to the job's user, so that later steps can change and remove it. */
export async function handBack(root: string[], folder: string): Promise<void> {
  const [program, ...args] = root;
  if (program) await tryExec(program, [...args, "chown", "-R", `${process.getuid?.()}:${process.getgid?.()}`, folder]);
}
