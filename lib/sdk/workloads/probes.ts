import type { Container } from "../../kube/objects.js";
import { check } from "../checks/check.js";
import type { TestPod } from "../handles/test-pod.js";
import { switching } from "../journal/actions.js";
import { Journal } from "../journal/journal.js";
import { scriptWith, unexpanded } from "../journal/script.js";
import { eventually } from "../waits/waits.js";

type Probe = NonNullable<Container["readinessProbe"]>;

/** Switches the results of a pod's switched probes, and counts their runs. Each probe goes by the name it was given. */
export interface ProbeSwitches {
  pass: (name: string) => Promise<unknown>;
  fail: (name: string) => Promise<unknown>;
  runs: (name: string) => Promise<number>;
  /** Waits until a probe has run this many more times. `when` tells its check from a spec's others. */
  untilRun: (name: string, times: number, options?: { within?: number; when?: string }) => Promise<void>;
}

/** Such a probe's container has a command of its own, so its journal has only the probes, and is not in the log. */
const SETTINGS = "POD=- NAME=switched FOLDER=/probes MARKS=/probes IS_LOGGED=";

/**
 * An exec probe for any busybox container that mounts a volume as /probes. It runs each second, and fails until it is
 * switched, unless it starts as `passing`. The probes of a `journaled` container cost the node far less.
 */
export function switchedProbe(name: string, fields: Partial<Probe> & { passing?: boolean } = {}): Probe {
  const { passing = false, ...rest } = fields;
  const script = scriptWith(`${SETTINGS}\non_probe() { next_result "$1" ${passing ? "+" : "-"}; }`);
  return {
    exec: { command: ["sh", "-c", script, "sh", "probe", name].map(unexpanded) },
    periodSeconds: 1,
    // On a busy host, an exec alone can take longer than the default of a second.
    timeoutSeconds: 30,
    failureThreshold: 1,
    ...rest,
  };
}

/** The switches of a pod with `volumes: { probes: {} }`, by exec in a container that mounts it and is running. */
export function probesOf(pod: TestPod, container?: string): ProbeSwitches {
  const switchTo = (name: string, sign: string): Promise<string> =>
    pod.sh(`${SETTINGS}; ${switching(name, sign)}`, container);
  const runsAfter = async (name: string, seconds: number): Promise<number> => {
    const text = await pod.sh('sleep "$1"; [ ! -e /probes/journal ] || cat /probes/journal', container, `${seconds}`);
    return Journal.of(text.split("\n")).count(`switched ${name} probe`);
  };
  return {
    pass: (name) => switchTo(name, "+"),
    fail: (name) => switchTo(name, "-"),
    runs: (name) => runsAfter(name, 0),
    async untilRun(name, times, { within, when = "from now" } = {}): Promise<void> {
      const before = await runsAfter(name, 0);
      const hasRun = async (): Promise<void> => {
        // An exec costs the node more than a few seconds of waiting inside one.
        const more = (await runsAfter(name, Math.min(times, 5))) - before;
        check(`the runs of the ${name} probe ${when}`, more, (it) => it.to.be.at.least(times));
      };
      await eventually(`the ${name} probe has run ${times} more times`, hasRun, { within });
    },
  };
}
