import { eventually, expect, pods, type Pod, type PodOptions, type TestNode } from "nodeproof";
import { nodeFolder, processesWith, uniqueName } from "./node.js";

/** A pod that ignores SIGTERM and records, on the node, when that came and how long it lived on. */
export interface Witness {
  manifest: Pod;
  expectDead: () => Promise<unknown>;
  /** Waits until its trap is set. */
  untilListening: () => Promise<void>;
  untilSignalled: () => Promise<void>;
  stop: () => Promise<unknown>;
  /** Waits for its death, and returns the seconds since its first SIGTERM: 0 if it had none. */
  secondsOfGrace: () => Promise<number>;
}

export async function witness(node: TestNode, gracePeriod: number, options: PodOptions = {}): Promise<Witness> {
  const marker = uniqueName("witness");
  const path = await nodeFolder(node);
  const script = `# ${marker}
    record() { read -r uptime _ </proc/uptime; echo "$1 $uptime" >>/record/log; }
    trap 'record term' TERM
    until [ -e /record/stop ]; do record beat; usleep 250000 & wait $!; done`;
  const expectDead = async (): Promise<unknown> =>
    expect((await processesWith(node, marker)).length > 0, "whether the process lives").to.equal(false);
  const timesOf = async (kind: string): Promise<number[]> => {
    const lines = (await node.readFile(`${path}/log`)).split("\n").filter((line) => line.startsWith(kind));
    return lines.map((line) => Number(line.split(" ")[1]));
  };
  const untilRecorded = (kind: string, what: string): Promise<void> =>
    eventually(what, async () => void expect(await timesOf(kind)).to.not.have.lengthOf(0));
  return {
    manifest: pods.script(script, {
      name: "witness",
      ...options,
      volumes: { record: { hostPath: { path } }, ...options.volumes },
      spec: { terminationGracePeriodSeconds: gracePeriod, ...options.spec },
    }),
    expectDead,
    untilListening: () => untilRecorded("beat", "the witness runs"),
    untilSignalled: () => untilRecorded("term", "the witness has had SIGTERM"),
    stop: () => node.sh(`touch ${path}/stop`),
    async secondsOfGrace(): Promise<number> {
      await eventually("the witness is dead", expectDead, { within: 60 + gracePeriod });
      const [term] = await timesOf("term");
      const seconds = term === undefined ? 0 : Math.max(term, ...(await timesOf("beat"))) - term;
      node.note(`The process lived ${seconds.toFixed(1)} s after SIGTERM.`);
      return seconds;
    },
  };
}
