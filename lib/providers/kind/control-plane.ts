import { HostError } from "../../base/errors.js";
import { lastLines, nonEmptyLines } from "../../base/text.js";
import { outputIn, POD_LOGS } from "../../kubelet/container-logs.js";
import type { NodeShell } from "../../kubelet/node-shell.js";

/** Each needs those before it. */
const PODS = ["etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"];
const QUOTED_LINES = 8;

// The API server may be the one that is down, and not every image has crictl. So this reads the runtime's log files,
// whose names count the restarts. A log that is still empty belongs to a container that is about to start.
const READ_PODS = `
  lines=$1; shift
  for pod; do
    newest=; before=
    for log in $(ls -t ${POD_LOGS}/kube-system_"$pod"-*/"$pod"/*.log 2>/dev/null); do
      [ -s "$log" ] || { before=starting; continue; }
      newest=$log; break
    done
    [ -n "$newest" ] || continue
    restarts=$(basename "$newest" .log); running=false; ended=$newest
    if pgrep --exact "$(printf %.15s "$pod")" >/dev/null && [ -z "$before" ]; then
      running=true; ended=\${newest%/*}/$((restarts - 1)).log
    fi
    echo "$pod $restarts $running $(date --date="$(head -n 1 "$newest" | cut -d ' ' -f 1)" +%s.%6N)"
    tail -n "$lines" "$ended" 2>/dev/null || true; printf '\\0'
  done`;

export interface ControlPlanePod {
  name: string;
  /** How often its container has ended. */
  endings: number;
  running: boolean;
  /** When it last started, by the node's clock. */
  startedAt: number;
  /** The output of the container that ended last. */
  lastOutput: string;
}

export async function readControlPlane(node: NodeShell, lines = 200): Promise<ControlPlanePod[]> {
  const answers = (await node.sh(READ_PODS, String(lines), ...PODS)).split("\0").filter((text) => text.trim());
  return answers.map((answer) => {
    const [state = "", ...log] = answer.split("\n");
    const [name = "", restarts, running, startedAt] = state.split(" ");
    return {
      name,
      endings: Number(restarts) + Number(running === "false"),
      running: running === "true",
      startedAt: Number(startedAt),
      lastOutput: outputIn(log.join("\n")),
    };
  });
}

/** A program that refuses a flag prints its usage too, and one that panics prints every goroutine. */
function lastWords(output: string): string {
  const fatal = nonEmptyLines(output).filter((line) => /^(Error: |panic: |F\d{4} )|"command failed"/.test(line));
  return lastLines(fatal.length > 0 ? fatal.join("\n") : output, QUOTED_LINES).slice(-3000);
}

/** The error for the pods that have ended at least this often, and are down or started again after the moment. */
export async function controlPlaneFault(
  node: NodeShell,
  { endings, since }: { endings: number; since: number },
): Promise<HostError | undefined> {
  const faulty = (await readControlPlane(node, 1000)).filter(
    (pod) => pod.endings >= endings && (!pod.running || pod.startedAt >= since),
  );
  if (faulty.length === 0) return undefined;
  const quotes = faulty.map(({ name, endings, lastOutput }) => {
    const how = endings > 1 ? "keeps crashing" : "has ended";
    return `the control plane's ${name} ${how}. Its log on ${node.name} says:\n${lastWords(lastOutput)}`;
  });
  return new HostError(quotes.join("\n"), "Check the flags and feature gates of that pod, and the host's free memory.");
}
