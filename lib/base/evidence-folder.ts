import { mkdir, writeFile } from "node:fs/promises";
import { join, posix } from "node:path";
import { messageOf } from "./errors.js";
import { redact } from "./redact.js";

/** A folder of evidence inside a report folder. */
export interface EvidenceFolder {
  reportFolder: string;
  /** Such as artifacts/1.34.3/boot. */
  path: string;
}

/** Logs are read by lines, and a line may be of any length. */
const MOST_CHARACTERS = 8_000_000;

function bounded(text: string): string {
  const cut = text.length - MOST_CHARACTERS;
  return cut > 0 ? `(the first ${cut} characters are left out)\n${text.slice(cut)}` : text;
}

/**
 * Writes each source, without keys and tokens, and returns the paths for the report. A source that fails leaves a file
 * that says so: evidence is gathered when things are already broken.
 */
export async function saveEvidence(
  { reportFolder, path }: EvidenceFolder,
  sources: Record<string, () => unknown>,
): Promise<string[]> {
  const saved = await Promise.allSettled(
    Object.entries(sources).map(async ([name, read]) => {
      let content: unknown;
      try {
        content = await read();
      } catch (error) {
        content = `Not available: ${messageOf(error)}`;
      }
      await mkdir(join(reportFolder, path), { recursive: true });
      const text = typeof content === "string" ? content : JSON.stringify(content, null, 2);
      await writeFile(join(reportFolder, path, name), `${bounded(redact(text))}\n`);
      return posix.join(path, name);
    }),
  );
  return saved.flatMap((result) => (result.status === "fulfilled" ? [result.value] : []));
}
