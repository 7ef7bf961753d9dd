import { resolve } from "node:path";
import type { Emit, RunEvent } from "../../model/events.js";
import type { Run } from "../../model/results.js";
import { printClosing } from "../console/closing.js";
import { appendStepSummary, beginReports, prepareFolder, writeReports } from "../store/folder.js";
import { PacedWriter } from "./paced.js";
import { Progress } from "../console/progress.js";
import { Recorder } from "./recorder.js";
import { leaveFolder } from "../store/writer.js";
import { storable } from "./storable.js";
import { resultsOf } from "../store/stored.js";
import type { Output } from "../console/terminal.js";
import { type View, viewOf } from "../view/view.js";

export { chooseReportFolder } from "../store/folder.js";

export interface Reporter {
  folder: string;
  emit: Emit;
  /** Settles once the first reports are written, and an earlier report is out of the way of new evidence. */
  begun(): Promise<void>;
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
  // An earlier run's reports stay until this one has begun.
  let beginning: Promise<void> | undefined;
  let closing: Promise<Run> | undefined;
  const files = new PacedWriter(async () => {
    await beginning;
    await writeReports(folder, view());
  });

  function observe(event: RunEvent): void {
    recorder.observe(event);
    progress.observe(event);
    if (event.type === "run-started") {
      beginning = begin();
      // Whoever waits for the beginning, or closes the reporter, is told of a failure.
      beginning.catch(() => undefined);
    } else if (beginning && event.type !== "activity") files.request();
  }

  async function begin(): Promise<void> {
    const text = await beginReports(folder, view());
    if (text) observe({ type: "notice", notice: { level: "info", text } });
  }

  async function close(): Promise<Run> {
    progress.stop();
    try {
      if (!beginning) return recorder.snapshot();
      await beginning;
      await files.close().finally(() => partial || printClosing(view(), folder, output));
    } finally {
      leaveFolder(folder);
    }
    if (!partial) await appendStepSummary(view());
    return recorder.snapshot();
  }

  return {
    folder,
    emit: (event: RunEvent) => {
      if (!closing) storable(event).forEach(observe);
    },
    begun: async () => beginning,
    close: () => (closing ??= close()),
  };
}
