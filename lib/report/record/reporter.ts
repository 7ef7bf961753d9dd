import { resolve } from "node:path";
import type { Emit, RunEvent } from "../../model/events.js";
import type { Run } from "../../model/results.js";
import { printClosing } from "../console/closing.js";
import { appendStepSummary, prepareFolder, writeReports } from "../store/folder.js";
import { PacedWriter } from "./paced.js";
import { Progress } from "../console/progress.js";
import { Recorder } from "./recorder.js";
import { removeStale } from "../store/stale.js";
import { storable } from "./storable.js";
import { resultsOf } from "../store/stored.js";
import type { Output } from "../console/terminal.js";
import { type View, viewOf } from "../view/view.js";

export { chooseReportFolder } from "../store/folder.js";

export interface Reporter {
  folder: string;
  emit: Emit;
  /** Writes the final reports and prints the closing words. Throws a HostError if the reports could not be written. */
  close(): Promise<Run>;
}

export interface ReporterOptions {
  folder: string;
  /** Standard output by default. */
  output?: Output;
  /** The run is part of a larger job, which has the last word: no closing words, and no step summary. */
  partial?: boolean;
}

export async function openReporter({
  output = process.stdout,
  partial,
  ...options
}: ReporterOptions): Promise<Reporter> {
  const folder = resolve(options.folder);
  await prepareFolder(folder);
  const recorder = new Recorder();
  const progress = new Progress(output, recorder);
  const view = (): View => viewOf(resultsOf([recorder.snapshot()]));
  const files = new PacedWriter(async () => writeReports(folder, view()));
  // An earlier run's reports stay until this one has begun.
  let started = false;
  let closing: Promise<Run> | undefined;

  const observers: Emit[] = [
    (event) => recorder.observe(event),
    (event) => progress.observe(event),
    (event) => {
      if (event.type === "run-started") {
        started = true;
        removeStale(folder);
      }
      if (started && event.type !== "activity") files.request();
    },
  ];

  async function close(): Promise<Run> {
    progress.stop();
    if (!started) return recorder.snapshot();
    try {
      await files.close();
    } finally {
      if (!partial) printClosing(view(), folder, output);
    }
    if (!partial) await appendStepSummary(view());
    return recorder.snapshot();
  }

  return {
    folder,
    emit: (event: RunEvent) => {
      if (closing) return;
      for (const sound of storable(event)) observers.forEach((observe) => observe(sound));
    },
    close: () => (closing ??= close()),
  };
}
