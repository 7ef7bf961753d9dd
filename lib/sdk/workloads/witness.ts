import { expect } from "chai";
import type { Pod } from "../../kube/objects.js";
import { check } from "../checks/check.js";
import type { TestNode } from "../handles/test-node.js";
import { eventually } from "../waits/waits.js";
import { uniqueName } from "./manifests.js";
import { nodeFolder } from "./node-folder.js";
import { containersWith, untilContainersWith } from "./node-readings.js";
import { pods, type PodOptions } from "./pods.js";

/** A pod that ignores SIGTERM and records, on the node, when that came and how long it lived on. */
export interface Witness {
  manifest: Pod;
  lives: () => Promise<boolean>;
  expectDead: () => Promise<unknown>;
  /** Waits until its trap is set and its process can be seen. */
  untilListening: () => Promise<void>;
  untilSignalled: () => Promise<void>;
  stop: () => Promise<unknown>;
  /** Waits for its death, and returns the seconds since its first SIGTERM: 0 if it had none. */
  secondsOfGrace: () => Promise<number>;
}

/** A grace period so long that the delays of a busy host stay well short of doubling it. */
export const GRACE_SECONDS = 10;

/** A busy host delays the record of SIGTERM a little, and the runtime's SIGKILL by more. */
export function checkGrace(seconds: number): void {
  check("seconds of grace", seconds, (it) => it.to.be.within(0.8 * GRACE_SECONDS, 1.7 * GRACE_SECONDS));
}

/** Appends the node's uptime to /record/log four times a second and at each SIGTERM, until /record/stop exists. */
export const WITNESS_SCRIPT = `
  record() { read -r uptime rest </proc/uptime; echo "$1 $uptime" >>/record/log; }
  trap 'record term' TERM
  until [ -e /record/stop ]; do record beat; sleep 0.25 & wait $!; done`;

/** Makes a witness with this grace period in seconds. Needs `host`. */
export async function witness(node: TestNode, gracePeriod: number, options: PodOptions = {}): Promise<Witness> {
  const marker = uniqueName("witness");
  const path = await nodeFolder(node);
  const lives = async (): Promise<boolean> => (await containersWith(node, marker)) > 0;
  const expectDead = async (): Promise<unknown> => expect(await lives(), "whether the process lives").to.equal(false);
  const timesOf = async (kind: string): Promise<number[]> => {
    const lines = (await node.readFile(`${path}/log`)).split("\n").filter((line) => line.startsWith(kind));
    return lines.map((line) => Number(line.split(" ")[1]));
  };
  const untilRecorded = (kind: string, what: string): Promise<void> =>
    eventually(what, async () => void expect(await timesOf(kind)).to.not.have.lengthOf(0));
  return {
    manifest: pods.script(`# ${marker}${WITNESS_SCRIPT}`, {
      name: "witness",
      ...options,
      volumes: { record: { hostPath: { path } }, ...options.volumes },
      spec: { terminationGracePeriodSeconds: gracePeriod, ...options.spec },
    }),
    lives,
    expectDead,
    async untilListening(): Promise<void> {
      await untilRecorded("beat", "the witness runs");
      await untilContainersWith(node, marker, 1);
    },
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
