import { expect } from "chai";
import { InputError } from "../../base/errors.js";
import type { Pod } from "../../kube/objects.js";
import { check } from "../checks/check.js";
import type { TestNode } from "../handles/test-node.js";
import type { TestPod } from "../handles/test-pod.js";
import { eventually } from "../waits/waits.js";
import { followLog } from "./followed-log.js";
import { uniqueName } from "./manifests.js";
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

function witnessScript(redirection: string): string {
  return `
  record() { read -r uptime rest </proc/uptime; echo "$1 $uptime" ${redirection}; }
  trap 'record term' TERM
  until [ -e /record/stop ]; do record beat; sleep 0.25 & wait $!; done`;
}

/** Appends the node's uptime to /record/log four times a second and at each SIGTERM, until /record/stop exists. */
export const WITNESS_SCRIPT: string = witnessScript(">>/record/log");

function timesOf(kind: "beat" | "term", lines: string[]): number[] {
  return lines.filter((line) => line.startsWith(`${kind} `)).map((line) => Number(line.split(" ")[1]));
}

function graceIn(node: TestNode, lines: string[]): number {
  const [term] = timesOf("term", lines);
  const seconds = term === undefined ? 0 : Math.max(term, ...timesOf("beat", lines)) - term;
  node.note(`The process lived ${seconds.toFixed(1)} s after SIGTERM.`);
  return seconds;
}

/**
 * Runs a witness that reports through its log, and so needs only `pods`, and waits until its trap is set. A restart of
 * the kubelet ends that log, and so may an eviction.
 */
export async function runWitness(
  node: TestNode,
  gracePeriod: number,
  options: PodOptions = {},
): Promise<Pick<Witness, "secondsOfGrace"> & { pod: TestPod }> {
  const spec = { terminationGracePeriodSeconds: gracePeriod, ...options.spec };
  const pod = await node.run(pods.script(witnessScript(""), { name: "witness", ...options, spec }));
  const log = await followLog(pod);
  const secondsOfGrace = async (): Promise<number> => {
    const lines = await log.untilEnded({ within: 120 + gracePeriod });
    if ((await pod.events()).some(({ reason }) => reason === "Evicted" || reason === "Preempting"))
      throw new InputError(
        "runWitness() cannot measure the grace period of an evicted pod, whose log the kubelet may remove while it runs",
        "Use witness(), which writes to the node.",
      );
    return graceIn(node, lines);
  };
  return { pod, secondsOfGrace };
}

/** Makes a witness with this grace period in seconds. Needs `host`. */
export async function witness(node: TestNode, gracePeriod: number, options: PodOptions = {}): Promise<Witness> {
  const marker = uniqueName("witness");
  const path = await node.scratchFolder();
  const lives = async (): Promise<boolean> => (await containersWith(node, marker)) > 0;
  const expectDead = async (): Promise<unknown> => expect(await lives(), "whether the process lives").to.equal(false);
  const lines = async (): Promise<string[]> => (await node.readFile(`${path}/log`)).split("\n");
  const untilRecorded = (kind: "beat" | "term", what: string): Promise<void> =>
    eventually(what, async () => void expect(timesOf(kind, await lines())).to.not.have.lengthOf(0));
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
      return graceIn(node, await lines());
    },
  };
}
