import { createReadStream, readFileSync } from "node:fs";
import { addAbortSignal } from "node:stream";
import { errorCode, InputError, messageOf } from "../base/errors.js";

// The one reader of users' files: configs, kubeconfigs, accepted changes and contracts.

export const MAX_BYTES = 2 ** 20;

export interface TextFile {
  /** What messages call the file. */
  name: string;
  /** With plain line ends and no byte order marks. */
  text: string;
}

const CAUSES: Record<string, string> = {
  ENOENT: "there is no such file",
  EISDIR: "it is a folder",
  EACCES: "permission denied",
};

/** Windows PowerShell redirects output as UTF-16, which names itself in its first two bytes. */
const ENCODING_OF_MARK: Record<string, string> = { fffe: "utf-16le", feff: "utf-16be" };

const STRAY_CHARACTERS: [pattern: RegExp, cause: string, fix: string][] = [
  [/\0/, "a null byte: this is not plain text, or it is UTF-16 with no byte order mark", "Save it as UTF-8."],
  [/[^\P{Cc}\t\n\x80-\x9f]/u, "a control character: this is not plain text", "Give a YAML or JSON file."],
  [
    /^[ -]*(?:[\w"][\w"./-]*: *)?\u00A0/m,
    "a no-break space, which YAML does not take for a space",
    "Replace it with an ordinary space.",
  ],
];

export function unreadable(file: string, line: number, cause: string, fix?: string): InputError {
  return Object.assign(new InputError(`${file}:${line}: ${cause}`, fix), { location: { file, line } });
}

function cannotRead(name: string, error: unknown): InputError {
  const cause = CAUSES[String(errorCode(error))] ?? messageOf(error);
  return new InputError(`${name} cannot be read: ${cause}`, "Give the path of a readable file.");
}

export function lineAt(text: string, index: number): number {
  return text.slice(0, Math.max(index, 0)).split(/\r*\n|\r/).length;
}

function decode(name: string, bytes: Buffer): string {
  const encoding = ENCODING_OF_MARK[bytes.toString("hex", 0, 2)] ?? "utf-8";
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    const marked = new TextDecoder(encoding).decode(bytes);
    const cause = `this is not valid ${encoding.toUpperCase()}`;
    throw unreadable(name, lineAt(marked, marked.indexOf("\uFFFD")), cause, "Save the file as UTF-8.");
  }
}

function textFileOf(name: string, bytes: Buffer, mostMiB = 1): TextFile {
  if (bytes.length > mostMiB * MAX_BYTES) {
    throw new InputError(
      `${name} is larger than ${mostMiB} MiB, which is the limit`,
      "Check that this is the right file.",
    );
  }
  const text = decode(name, bytes)
    .replace(/\r\r?\n|\r/g, "\n")
    .replace(/^\uFEFF+/gm, "");
  for (const [pattern, cause, fix] of STRAY_CHARACTERS) {
    if (pattern.test(text)) throw unreadable(name, lineAt(text, text.search(pattern)), cause, fix);
  }
  return { name, text };
}

/** Reads a file, or standard input for "-". It streams, because a pipe or a device has no size to check first. */
export async function readTextFile(
  path: string,
  {
    signal,
    name = path === "-" ? "<stdin>" : path,
    mostMiB = 1,
  }: { signal?: AbortSignal; name?: string; mostMiB?: number } = {},
): Promise<TextFile> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    const stream = path === "-" ? process.stdin : createReadStream(path);
    for await (const chunk of (signal ? addAbortSignal(signal, stream) : stream) as AsyncIterable<Buffer>) {
      chunks.push(chunk);
      if ((size += chunk.length) > mostMiB * MAX_BYTES) break;
    }
  } catch (error) {
    signal?.throwIfAborted();
    throw cannotRead(name, error);
  }
  return textFileOf(name, Buffer.concat(chunks), mostMiB);
}

/** For a file that a spec names while it is being declared, when nothing can be awaited. */
export function readTextFileSync(path: string): TextFile {
  let bytes: Buffer;
  try {
    bytes = readFileSync(path);
  } catch (error) {
    throw cannotRead(path, error);
  }
  return textFileOf(path, bytes);
}
