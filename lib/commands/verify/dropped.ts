import { nonEmptyLines } from "../../base/text.js";
import { mentions, names } from "./judge/blame.js";
import type { Setting } from "../../config/plan/plan.js";

const COMPLAINT = /invalid|ignor|(not|n't|unable to|failed to) parse|unsupported|not supported|malformed/i;
const KLOG = /^[IWE]\d{4} [\d:.]+ +\d+ \S+\] (.*)/;

export interface Complaint {
  /** The sentence that the kubelet's author wrote, without the values that follow it. */
  message: string;
  line: string;
}

/** The lines of a kubelet's log, in text or JSON, in which it calls something invalid or says that it ignores it. */
export function complaintsIn(journal: string): Complaint[] {
  const lines = nonEmptyLines(journal).map((line) => KLOG.exec(line)?.[1] ?? (line.startsWith("{") ? line : ""));
  return [...new Set(lines)].flatMap((line) => {
    const message = /(?:^|"msg":)"((?:[^"\\]|\\.)*)"/.exec(line)?.[1] ?? line.slice(0, 120);
    return COMPLAINT.test(message) ? [{ message, line: line.slice(0, 500) }] : [];
  });
}

/** The complaint that names both the setting and its value. /configz still shows a value that the kubelet dropped. */
export function complaintOn({ path, asked }: Setting, complaints: Complaint[]): string | undefined {
  const texts = [asked].flat().filter((value) => typeof value === "string" && value !== "") as string[];
  const values = texts.flatMap((text) => [text, ...text.split(",").filter(Boolean)]);
  const isAbout = ({ message, line }: Complaint): boolean =>
    path.some((key) => names(message, key)) && values.some((value) => mentions(line, value));
  return complaints.find(isAbout)?.line;
}
