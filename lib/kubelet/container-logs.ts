import { nonEmptyLines } from "../base/text.js";

/** The runtime writes each container's output under here, in NAMESPACE_POD_UID/CONTAINER/RESTART.log. */
export const POD_LOGS = "/var/log/pods";

/** What a container printed, without the time and the stream that the runtime puts before each line. */
export function outputIn(log: string): string {
  return nonEmptyLines(log)
    .map((line) => {
      const [, tag, text = line] = /^\S+ std(?:out|err) ([FP]) ?(.*)$/s.exec(line) ?? [];
      return tag === "P" ? text : `${text}\n`;
    })
    .join("")
    .trimEnd();
}
