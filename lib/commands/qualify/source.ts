import { accessSync, constants, existsSync, statSync } from "node:fs";
import { InputError } from "../../base/errors.js";
import { normaliseVersion } from "../../providers/kind/image/releases.js";

/** What --baseline or --candidate names. */
export type SideSource = { folder: string } | { version: string } | { image: string } | { kubelet: string };

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile() && !path.endsWith(".json");
  } catch {
    return false;
  }
}

/** A version wins over a folder of the same name, which ./1.34 still reaches. An image has a tag or a digest. */
export function readSideSource(option: string, text: string): SideSource {
  if (/^v?\d+\.\d+(\.\d+(-[\w.-]+)?)?$/.test(text)) return { version: normaliseVersion(text) };
  if (existsSync(text)) return isProgram(text) ? { kubelet: text } : { folder: text };
  if (/^\w[\w./:-]*[:@][\w.:-]+$/.test(text)) return { image: text };
  throw new InputError(
    `${option} "${text}" is not a version, an image with a tag, or a folder or binary that exists`,
    "Write it as 1.34.3, kindest/node:v1.34.3, reports/nightly or _output/bin/kubelet.",
  );
}
