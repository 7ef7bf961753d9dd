import type { Container } from "../../kube/objects.js";
import { check } from "../checks/check.js";
import type { TestNode } from "../handles/test-node.js";
import type { TestPod } from "../handles/test-pod.js";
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

/** Switched probes whose folder is on the node, so that it is there before the pod, after it, and without a kubelet. */
export interface SwitchedProbes extends ProbeSwitches {
  /** For the pod, which must mount it as /probes. */
  volumes: Record<string, object>;
  probe: typeof switchedProbe;
}

/** A threshold that a spec never reaches. */
export const PATIENT = { failureThreshold: 1000 } as const;

/**
 * An exec probe that runs each second, and fails until it is switched, unless it starts as `passing`. Its container
 * must mount a volume as /probes, where it adds a line to NAME.runs each time.
 */
export function switchedProbe(name: string, fields: Partial<Probe> & { passing?: boolean } = {}): Probe {
  const { passing = false, ...rest } = fields;
  const result = passing ? `[ ! -e /probes/${name}.fails ]` : `[ -e /probes/${name}.passes ]`;
  return {
    exec: { command: ["sh", "-c", `echo >>/probes/${name}.runs; ${result}`] },
    periodSeconds: 1,
    // On a busy host, an exec alone can take longer than the default of a second.
    timeoutSeconds: 30,
    failureThreshold: 1,
    ...rest,
  };
}

/** A command that makes a switched probe pass or fail from now on. */
export function switchProbe(name: string, result: "pass" | "fail", folder = "/probes"): string {
  const [on, off] = result === "pass" ? ["passes", "fails"] : ["fails", "passes"];
  return `touch ${folder}/${name}.${on}; rm -f ${folder}/${name}.${off}`;
}

function switchesIn(folder: string, sh: (script: string) => Promise<string>): ProbeSwitches {
  const count = (name: string): string => `cat ${folder}/${name}.runs 2>/dev/null | wc -l`;
  const runs = async (name: string): Promise<number> => Number(await sh(count(name)));
  return {
    pass: (name) => sh(switchProbe(name, "pass", folder)),
    fail: (name) => sh(switchProbe(name, "fail", folder)),
    runs,
    async untilRun(name, times, { within, when = "from now" } = {}): Promise<void> {
      const before = await runs(name);
      // An exec costs the node more than a few seconds of waiting inside one.
      const awaitRuns = `for i in $(seq 10); do [ $(${count(name)}) -lt ${before + times} ] || break; sleep 0.5; done`;
      const hasRun = async (): Promise<void> => {
        const more = Number(await sh(`${awaitRuns}; ${count(name)}`)) - before;
        check(`the runs of the ${name} probe ${when}`, more, (it) => it.to.be.at.least(times));
      };
      await eventually(`the ${name} probe has run ${times} more times`, hasRun, { within });
    },
  };
}

/** The switches of a pod with `volumes: { probes: {} }`, by exec in a container that mounts it and is running. */
export function probesOf(pod: TestPod, container?: string): ProbeSwitches {
  return switchesIn("/probes", (script) => pod.sh(script, container));
}

/** Makes a folder on the node for switched probes. Needs `host`; `switchedProbe` with `probesOf` needs only `pods`. */
export async function switchedProbes(node: TestNode): Promise<SwitchedProbes> {
  const path = await node.scratchFolder();
  return {
    ...switchesIn(path, (script) => node.sh(script)),
    volumes: { probes: { hostPath: { path } } },
    probe: switchedProbe,
  };
}
