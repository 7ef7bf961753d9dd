// Root on a node, by entering the namespaces of its first process from a privileged pod.
import { HostError } from "../../base/errors.js";
import type { ExecResult } from "../../base/exec.js";
import { lastLines } from "../../base/text.js";
import type { KubeApi } from "../../kube/api.js";
import type { ExecTarget } from "../../kube/pod-exec.js";
import { NodeShell } from "../../kubelet/node-shell.js";

/** Where the pod's first process leaves its id, which is the host's too. */
export const PID_FILE = "/dev/shm/pid";
const ENTER = ["nsenter", "-t", "1", "-m", "-u", "-i", "-n", "--"];
const RUN = ["-c", 'exec "$@"', "sh"];

/** Some hosts have a /bin/sh that runs only a few programs, or none. These are what the kit and the suites call. */
const TRY_TOOLS = `
  for tool in base64 cat chmod chown date find grep ls mkdir mknod mktemp mount pgrep readlink rm sort umount wc; do
    command -v "$tool" >/dev/null
  done
  echo usable | cat`;

/**
 * Makes the pod's busybox a set of programs for the host, which sees the pod's files under /proc, and prints how to
 * call its shell there. A busybox that is linked dynamically must be started by its own loader, with its own libraries.
 */
export const LEND_BUSYBOX = `
  until [ -s "$1" ]; do sleep 0.1; done
  read -r pid <"$1"
  root=/proc/$pid/root
  mapped() { awk -v name="$1" '$6 ~ name { print $6; exit }' "/proc/$pid/maps"; }
  loader=$(mapped '/ld-[^/]*$')
  libc=$(mapped '/libc[.-][^/]*$')
  start="\${loader:+$root$loader }$root/bin/busybox"
  mkdir -p "$2"
  for applet in $(busybox --list); do echo "#!$start" >"$2/$applet"; done
  chmod 755 "$2"/*
  echo "PATH=$root$2:$PATH"
  [ -z "$libc" ] || echo "LD_LIBRARY_PATH=$root\${libc%/*}"
  echo "$root$2/sh"`;

export interface HostShell extends ExecTarget {
  /** The words that run a command on the host. */
  launcher: string[];
}

export class PodShell extends NodeShell {
  readonly name: string;
  private readonly api: KubeApi;
  private readonly shell: HostShell;

  constructor(api: KubeApi, node: string, shell: HostShell) {
    super();
    this.api = api;
    this.name = node;
    this.shell = shell;
  }

  exec(command: string[]): Promise<ExecResult> {
    return this.api.exec(this.shell, [...this.shell.launcher, ...command]);
  }
}

/** Takes the host's own shell if it can be used, and otherwise brings the pod's. */
export async function openHostShell(api: KubeApi, pod: ExecTarget): Promise<HostShell> {
  const tryOut = (launcher: string[]): Promise<ExecResult> => api.exec(pod, [...launcher, "sh", "-ec", TRY_TOOLS]);
  const own = [...ENTER, "/bin/sh", ...RUN];
  if ((await tryOut(own)).stdout === "usable\n") return { ...pod, launcher: own };
  const lent = await api.exec(pod, ["sh", "-ec", LEND_BUSYBOX, "sh", PID_FILE, "/tmp/tools"]);
  const words = lent.stdout.trimEnd().split("\n");
  const launcher = ["env", ...words.slice(0, -1), ...ENTER, ...words.slice(-1), ...RUN];
  const { stdout, stderr } = lent.exitCode === 0 ? await tryOut(launcher) : lent;
  if (stdout === "usable\n") return { ...pod, launcher };
  throw new HostError(`neither the host's shell nor the pod's runs there: ${lastLines(stderr, 2)}`);
}
