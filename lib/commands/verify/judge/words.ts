import { nonEmptyLines } from "../../../base/text.js";

// Reads what a Kubernetes program said as it ended.

const KLOG_PREFIX = /^[IWEF]\d{4} [\d:.]+ +\d+ \S+\] /;
const FATAL =
  /^(F\d{4} |[Ee]rror: )|"command failed"|^(E\d{4} .*\] |\{.*"msg":)"Failed to (run|load|validate|parse|set|construct)\b/;
const CHATTER = /^([IW]\d{4} |\[[\w-]+\] [A-Z]|To see the stack trace|Flag --)/;
/** Older kubeadms end a failed validation with 3, and klog ends a program with 255. */
const ERROR_CODES = [1, 2, 3, 255];
const LONGEST = 1500;

/** What the throw-away container lacks and a real node has: files, mounts, privileges, cgroups, a network, a cluster. */
const LACK = new RegExp(
  [
    "no such (file|device|host)|(does ?n.t|not) exist|not found in|is a directory|unable to access",
    "permission denied|not permitted|read-only file|too many open files|no space left|cannot allocate",
    "already in use|cannot assign|address family|connection refused|unreachable|dial |rpc error|deadline exceeded",
    "default routes?|as the bind address|no client provided|standalone|in-cluster|KUBERNETES_SERVICE_HOST",
    "systemd |dbus|mountpoint|missing (paths|controllers)|kmsg|start ContainerManager",
  ].join("|"),
  "i",
);

function unquoted(text: string): string {
  return text.replace(/\\(.)/g, (_escape, letter: string) => (/[nt]/.test(letter) ? " " : letter));
}

function errorOf(line: string): string {
  const error = /\berr"?[=:]"((?:[^"\\]|\\.)*)"/.exec(line)?.[1];
  return error === undefined ? line.replace(KLOG_PREFIX, "").replace(/^error: /i, "") : unquoted(error);
}

/** The error with which a program ended, on one line. */
function lastWords(output: string): string {
  const lines = nonEmptyLines(output).filter((line) => !CHATTER.test(line));
  const fatal = lines.findLastIndex((line) => FATAL.test(line));
  const [first = "", ...rest] = fatal < 0 ? lines.slice(-1) : lines.slice(fatal);
  // Older programs follow their error with their usage, or with every goroutine's stack.
  const end = rest.findIndex((line) => /^(Usage:|goroutine \d+ |\{)/.test(line) || KLOG_PREFIX.test(line));
  const continuation = end < 0 ? rest : rest.slice(0, end);
  // A failed validation ends with a dump of the whole configuration.
  const [words = ""] = [errorOf(first), ...continuation].join(" ").split(", path: &");
  return words.replace(/\s+/g, " ").trim().slice(0, LONGEST);
}

/** The words of a program that refused its configuration. A crash, a time-out or a lack of the container's is none. */
export function refusalIn({ exitCode, output }: { exitCode: number; output: string }): string | undefined {
  if (!ERROR_CODES.includes(exitCode) || /^(panic: |fatal error: )/m.test(output)) return undefined;
  const words = lastWords(output);
  return words === "" || LACK.test(words) ? undefined : words;
}
