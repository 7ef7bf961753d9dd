import { createReadStream } from "node:fs";
import { addAbortSignal } from "node:stream";
import { errorCode, InputError, messageOf } from "../base/errors.js";
import { MAX_BYTES, unreadable } from "./limits.js";

export interface Source {
  /** What messages call the file. */
  name: string;
  text: string;
}

const CAUSES: Record<string, string> = {
  ENOENT: "there is no such file",
  EISDIR: "it is a folder",
  EACCES: "permission denied",
};

/** Reads as a stream, because a pipe or a device has no size to check first. */
async function readBytes(path: string, name: string, signal: AbortSignal | undefined): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    const stream = path === "-" ? process.stdin : createReadStream(path);
    for await (const chunk of (signal ? addAbortSignal(signal, stream) : stream) as AsyncIterable<Buffer>) {
      chunks.push(chunk);
      if ((size += chunk.length) > MAX_BYTES) break;
    }
  } catch (error) {
    signal?.throwIfAborted();
    throw new InputError(
      `cannot read ${name}: ${CAUSES[String(errorCode(error))] ?? messageOf(error)}`,
      "Give the path of a readable kind or kubelet config, or - for standard input.",
    );
  }
  if (size <= MAX_BYTES) return Buffer.concat(chunks);
  throw new InputError(`${name} is larger than 1 MiB, which is the limit`, "Check that this is the right file.");
}

/** Windows PowerShell redirects output as UTF-16, and older Windows editors save in their own code page. */
function decode(bytes: Buffer): string {
  const [first, second] = bytes;
  if ((first === 0xff && second === 0xfe) || (first && second === 0)) return new TextDecoder("utf-16le").decode(bytes);
  if ((first === 0xfe && second === 0xff) || (first === 0 && second)) return new TextDecoder("utf-16be").decode(bytes);
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    return new TextDecoder("windows-1252").decode(bytes);
  }
}

function refuse({ name, text }: Source, pattern: RegExp, cause: string, fix: string): void {
  const index = text.search(pattern);
  if (index >= 0) throw unreadable(name, text.slice(0, index).split("\n").length, cause, fix);
}

/** The text of a file, or of standard input for "-", with plain line ends and no byte order marks. */
export async function readSource(path: string, signal?: AbortSignal): Promise<Source> {
  const name = path === "-" ? "<stdin>" : path;
  const decoded = decode(await readBytes(path, name, signal));
  const source = { name, text: decoded.replace(/\r\r?\n|\r/g, "\n").replace(/^\uFEFF+/gm, "") };
  refuse(source, /[^\P{Cc}\t\n\x80-\x9f]/u, "a control character: this is not plain text", "Give a YAML or JSON file.");
  refuse(
    source,
    /^[ -]*(?:[\w"][\w"./-]*: *)?\u00A0/m,
    "a no-break space, which YAML does not take for a space",
    "Replace it with an ordinary space.",
  );
  return source;
}
