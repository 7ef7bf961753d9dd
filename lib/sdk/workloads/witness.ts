import { expect } from "chai";
import { InputError } from "../../base/errors.js";
import type { Pod } from "../../kube/objects.js";
import type { TestNode } from "../handles/test-node.js";
import type { TestPod } from "../handles/test-pod.js";
import { journaled } from "../journal/containers.js";
import { Journal } from "../journal/journal.js";
import { JOURNAL_VOLUME } from "../journal/script.js";
import { eventually } from "../waits/waits.js";
import { uniqueName } from "./manifests.js";
import { containersWith, untilContainersWith } from "./node-readings.js";
import { pods, type PodOptions } from "./pods.js";

/** A pod that ignores SIGTERM, and whose journal is in a folder of the node, where it outlasts the pod. */
export interface Witness {
  manifest: Pod;
  /** Its container is "main". Another pod with the manifest's volumes writes into the same journal. */
  journal: () => Promise<Journal>;
  /** Whether its process can be seen on the node. */
  lives: () => Promise<boolean>;
  expectDead: () => Promise<unknown>;
  /** Waits until its trap is set and its process can be seen. */
  untilListening: () => Promise<void>;
  untilSignalled: () => Promise<void>;
  /** Makes it exit with 0. */
  stop: () => Promise<unknown>;
  /** Waits for its death, and returns the seconds since its first SIGTERM: 0 if it had none. */
  secondsOfGrace: () => Promise<number>;
}

/** The marker is in its command line. */
function manifestOf(marker: string, volume: object, gracePeriod: number, options: PodOptions): Pod {
  const untilStopped = `: ${marker}; until [ -e $FOLDER/stop ]; do tick; done`;
  const { command } = journaled("main", { runs: [[{ sh: untilStopped }, { exit: 0 }]], onTerm: "ignore" });
  return pods.idle({
    name: "witness",
    ...options,
    container: { command, ...options.container },
    volumes: { [JOURNAL_VOLUME]: volume, ...options.volumes },
    spec: { terminationGracePeriodSeconds: gracePeriod, ...options.spec },
  });
}

function graceIn(node: TestNode, journal: Journal): number {
  const seconds = journal.count("main gets SIGTERM") > 0 ? journal.secondsLived("main", "main gets SIGTERM") : 0;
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
  const pod = await node.run(manifestOf("", {}, gracePeriod, options));
  const untilEnded = await pod.journal.follow();
  const secondsOfGrace = async (): Promise<number> => {
    const journal = await untilEnded({ within: 120 + gracePeriod });
    if ((await pod.events()).some(({ reason }) => reason === "Evicted" || reason === "Preempting"))
      throw new InputError(
        "runWitness() cannot measure the grace period of an evicted pod, whose log the kubelet may remove while it runs",
        "Use witness(), which writes to the node.",
      );
    return graceIn(node, journal);
  };
  return { pod, secondsOfGrace };
}

/** Makes a witness with this grace period in seconds. Needs `host`. */
export async function witness(node: TestNode, gracePeriod: number, options: PodOptions = {}): Promise<Witness> {
  const marker = uniqueName("witness");
  const path = await node.scratchFolder();
  const lives = async (): Promise<boolean> => (await containersWith(node, marker)) > 0;
  const expectDead = async (): Promise<unknown> => expect(await lives(), "whether the process lives").to.equal(false);
  const journal = async (): Promise<Journal> =>
    Journal.of((await node.sh('[ ! -e "$1" ] || cat "$1"', `${path}/journal`)).split("\n"));
  const untilStep = (step: string, what: string): Promise<void> =>
    eventually(what, async () => void (await journal()).at(step));
  return {
    manifest: manifestOf(marker, { hostPath: { path } }, gracePeriod, options),
    journal,
    lives,
    expectDead,
    async untilListening(): Promise<void> {
      await untilStep("main starts", "the witness runs");
      await untilContainersWith(node, marker, 1);
    },
    untilSignalled: () => untilStep("main gets SIGTERM", "the witness has had SIGTERM"),
    stop: () => node.sh('touch "$1/stop"', path),
    async secondsOfGrace(): Promise<number> {
      await eventually("the witness is dead", expectDead, { within: 60 + gracePeriod });
      return graceIn(node, await journal());
    },
  };
}
