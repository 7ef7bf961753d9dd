import { check, eventually, type Container, type TestNode } from "nodeproof";
import { nodeFolder } from "../support/node.js";

type Probe = NonNullable<Container["readinessProbe"]>;

/** Exec probes whose results a spec switches, and whose runs it counts, in a folder on the node. */
export interface SwitchedProbes {
  /** For the pod, which must mount it as /probes. */
  volumes: Record<string, object>;
  probe: (name: string, fields?: Partial<Probe>) => Probe;
  pass: (name: string) => Promise<unknown>;
  fail: (name: string) => Promise<unknown>;
  runs: (name: string) => Promise<number>;
  /** Waits until a probe has run this many more times. `when` tells its check from a spec's others. */
  untilRun: (name: string, times: number, options?: { within?: number; when?: string }) => Promise<void>;
}

/** Every probe fails until it is told to pass. */
export async function switchedProbes(node: TestNode): Promise<SwitchedProbes> {
  const path = await nodeFolder(node);
  const runs = async (name: string): Promise<number> =>
    Number(await node.sh('cat "$1" 2>/dev/null | wc -l', `${path}/${name}.runs`));
  return {
    volumes: { probes: { hostPath: { path } } },
    probe: (name, fields) => ({
      exec: { command: ["sh", "-c", `echo >>/probes/${name}.runs; [ -e /probes/${name}.passes ]`] },
      periodSeconds: 1,
      // On a busy host, an exec alone can take longer than the default of a second.
      timeoutSeconds: 30,
      failureThreshold: 1,
      ...fields,
    }),
    pass: (name) => node.sh('touch "$1"', `${path}/${name}.passes`),
    fail: (name) => node.sh('rm -f "$1"', `${path}/${name}.passes`),
    runs,
    async untilRun(name, times, { within, when = "from now" } = {}): Promise<void> {
      const before = await runs(name);
      const hasRun = async (): Promise<void> =>
        check(`the runs of the ${name} probe ${when}`, (await runs(name)) - before, (it) => it.to.be.at.least(times));
      await eventually(`the ${name} probe has run ${times} more times`, hasRun, { within });
    },
  };
}

/** A threshold that a spec never reaches. */
export const PATIENT = { failureThreshold: 1000 } as const;
