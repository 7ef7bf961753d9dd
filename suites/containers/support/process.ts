import { present, type Container, type TestNode, type TestPod } from "nodeproof";
import { inspect, mapSeen, type Inspection, type Readings, type Seen } from "../../support/inspect.js";

export type EnvVar = NonNullable<Container["env"]>[number];

/** Readings of what the runtime gave a container's first process, before a shell could drop or change any of it. */
export const PROCESS: Readings = { environ: "base64 /proc/1/environ", cmdline: "base64 /proc/1/cmdline" };

function wordsIn(base64: string | undefined): string[] {
  return Buffer.from(present(base64, "the reading"), "base64").toString().split("\0").slice(0, -1);
}

export function argumentsIn({ cmdline }: Readings): string[] {
  return wordsIn(cmdline);
}

export function variablesIn({ environ }: Readings): Readings {
  const entries = wordsIn(environ).map((word) => [word.split("=", 1)[0], word.slice(word.indexOf("=") + 1)]);
  return Object.fromEntries(entries) as Readings;
}

/** Starts a pod, and returns the variables of each of its containers. */
export async function environments(node: TestNode, options: Inspection): Promise<{ pod: TestPod; seen: Seen }> {
  const { pod, seen } = await inspect(node, PROCESS, options);
  return { pod, seen: mapSeen(seen, variablesIn) };
}

export function literals(values: Record<string, string>): EnvVar[] {
  return Object.entries(values).map(([name, value]) => ({ name, value }));
}

/** Variables from the downward API, by the path of each one's field. */
export function fromFields(paths: Record<string, string>): EnvVar[] {
  return Object.entries(paths).map(([name, fieldPath]) => ({ name, valueFrom: { fieldRef: { fieldPath } } }));
}
