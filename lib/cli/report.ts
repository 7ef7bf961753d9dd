import type { Verdict } from "../model/verdict.js";
import { print } from "../report/console/terminal.js";
import { chooseReportFolder } from "../report/store/folder.js";
import { mergeFolders } from "../report/store/merge.js";
import { publish } from "../report/store/publish.js";

export async function report(folders: string[], options: { reportDir?: string }): Promise<Verdict> {
  const output = chooseReportFolder(options.reportDir);
  return publish(output, await mergeFolders(folders, output, print));
}
