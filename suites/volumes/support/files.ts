import { expect, loggingPod, type Pod, type PodOptions, type TestNode, type TestPod } from "nodeproof";

/** A file as a container sees it. */
export interface SeenFile {
  /** In octal, as in "644". */
  mode: string;
  /** As in "0:2000". */
  owner: string;
  /** Undefined if the container may not read it. */
  bytes: Buffer | undefined;
}

/** By absolute path. */
export type Files = Record<string, SeenFile>;

export const UNREADABLE = "(unreadable)";
export const FS_GROUP = 2000;

const END = "end of the files";
const LINE = /^(.+)\|(\d+)\|(\d+:\d+)\|([\w+/=]*|-)$/;

/** A command that lists every file under these paths, apart from the kubelet's own folders that begin with two dots. */
export function listFiles(...paths: string[]): string {
  return `exec 2>&1
    find -L ${paths.join(" ")} -name '..*' -prune -o ! -type d -print | while read -r file; do
      echo "$file|$(stat -L -c '%a|%u:%g' "$file")|$(base64 -w 0 "$file" 2>/dev/null || echo -)"
    done
    echo ${END}`;
}

/** Any complaint fails, so that a missing folder or a dangling link does not pass for an empty volume. */
export function parseFiles(output: string): Files {
  const lines = output.trimEnd().split("\n");
  expect(lines.pop(), "the last line of the list of files").to.equal(END);
  const entries = lines.map((line): [string, SeenFile] => {
    expect(line, "a line of the list of files").to.match(LINE);
    const [, path = "", mode = "", owner = "", content = ""] = LINE.exec(line) ?? [];
    return [path, { mode, owner, bytes: content === "-" ? undefined : Buffer.from(content, "base64") }];
  });
  return Object.fromEntries(entries);
}

export function mapValues<From, To>(record: Record<string, From>, map: (value: From) => To): Record<string, To> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, map(value)]));
}

export function textsOf(files: Files): Record<string, string> {
  return mapValues(files, ({ bytes }) => bytes?.toString() ?? UNREADABLE);
}

export function modesOf(files: Files): Record<string, string> {
  return mapValues(files, ({ mode }) => mode);
}

export function ownersOf(files: Files): Record<string, string> {
  return mapValues(files, ({ owner }) => owner);
}

/** The same values in each of these folders, by absolute path. */
export function inFolders<T>(folders: string[], values: Record<string, T>): Record<string, T> {
  const entries = Object.entries(values);
  return Object.fromEntries(folders.flatMap((folder) => entries.map(([name, value]) => [`${folder}/${name}`, value])));
}

/** Where `pods` mounts these volumes. */
export function foldersOf(volumes: object): string[] {
  return Object.keys(volumes).map((name) => `/${name}`);
}

/** Runs a pod to its successful end, and returns its log. */
export async function outputOf(node: TestNode, manifest: Pod, options?: { restricted: boolean }): Promise<string> {
  const pod = await node.submit(manifest, options);
  await pod.untilPhase("Succeeded");
  return (await pod.logs()).trimEnd();
}

/** A pod that lists its volumes and ends. */
export function lister(options: PodOptions & { volumes: object }): Pod {
  return loggingPod(listFiles(...foldersOf(options.volumes)), { name: "lister", ...options });
}

/** The files that a new pod finds in these volumes. */
export async function filesAtStart(node: TestNode, options: PodOptions & { volumes: object }): Promise<Files> {
  return parseFiles(await outputOf(node, lister(options)));
}

export async function filesIn(pod: TestPod, paths: string[], container?: string): Promise<Files> {
  return parseFiles((await pod.exec(["sh", "-c", listFiles(...paths)], container)).stdout);
}

/** A command that prints "PATH: written" for each path, or the reason why it cannot be written. */
export function tryWriting(...paths: string[]): string {
  return `for path in ${paths.join(" ")}; do
      if reason=$(touch $path 2>&1); then echo "$path: written"; else echo "$path: \${reason##*: }"; fi
    done`;
}

export const READ_ONLY = "Read-only file system";

/** Reads lines of the form "NAME: VALUE". */
export function parseFacts(output: string): Record<string, string> {
  const entries = output.split("\n").map((line): [string, string] => {
    const [name = "", ...value] = line.split(": ");
    return [name, value.join(": ")];
  });
  return Object.fromEntries(entries);
}
