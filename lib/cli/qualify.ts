import { InputError } from "../base/errors.js";
import type { Verdict } from "../model/verdict.js";
import { readAcceptances } from "../qualify/accept.js";
import { runQualification, type SideRequest } from "../qualify/qualify.js";
import { readSource, type Source } from "../qualify/source.js";
import { chooseReportFolder } from "../report/folder.js";
import { publish } from "../report/publish.js";
import { parseRunOptions, type RawRunOptions } from "./run-options.js";

export interface RawQualifyOptions extends RawRunOptions {
  baseline: string;
  candidate: string;
  accept?: string;
}

async function sideRequest(source: Source, raw: RawRunOptions): Promise<SideRequest> {
  if ("folder" in source) return source.folder;
  const subject = "image" in source ? { image: source.image, imageSource: undefined } : { kubernetes: source.version };
  // Without a surface there is no verdict, however few specs are selected.
  return { ...(await parseRunOptions({ ...raw, ...subject })), surface: true };
}

export async function qualify(raw: RawQualifyOptions, signal: AbortSignal): Promise<Verdict> {
  const baseline = readSource("--baseline", raw.baseline);
  const candidate = readSource("--candidate", raw.candidate);
  if ((raw.imageSource ?? "auto") !== "auto" && !("version" in baseline || "version" in candidate)) {
    throw new InputError("--image-source is for a side that is a version, and neither is", "Leave it out.");
  }
  const { grep, skip, strict } = await parseRunOptions(raw);
  const folder = chooseReportFolder(raw.reportDir);
  const request = {
    baseline: await sideRequest(baseline, raw),
    candidate: await sideRequest(candidate, raw),
    isSelected: (title: string): boolean => (grep?.test(title) ?? true) && !skip?.test(title),
    rules: { strict, acceptances: raw.accept === undefined ? [] : await readAcceptances(raw.accept) },
    folder,
  };
  return publish(folder, await runQualification(request, signal));
}
