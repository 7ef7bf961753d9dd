// The specs that hold for any CSI or DRA driver. They judge the kubelet's calls and the driver's answers together.
import { expect } from "chai";
import type { Pod } from "../../kube/objects.js";
import { check } from "../checks/check.js";
import { assertArguments } from "../declare/arguments.js";
import { requiring } from "../declare/declare.js";
import { runningSpec } from "../declare/shared-state.js";
import type { TestNode } from "../handles/test-node.js";
import type { TestPod } from "../handles/test-pod.js";
import { consistently } from "../waits/holds.js";
import { eventually } from "../waits/waits.js";
import type { Calls } from "./calls.js";
import type { CsiDriver } from "./csi/driver.js";
import type { DraDriver } from "./dra/driver.js";
import { untilStopped } from "./wind-down.js";

/** The calls that make something usable by one pod, and those that take it away. */
const GIVE = ["NodePublishVolume", "NodePrepareResources"];
const TAKE = ["NodeUnpublishVolume", "NodeUnprepareResources"];
const STEPS = [...GIVE, ...TAKE, "NodeStageVolume", "NodeUnstageVolume"];
/** The kubelet repeats a failed NodePrepareResources at the pod's next sync. */
const QUICK_SYNCS = { syncFrequency: "2s" };
/** The kubelet notices the end of a pod's containers within two seconds, and then asks the driver at once. */
const CHANCE_SECONDS = 4;

interface Subject {
  driver: CsiDriver | DraDriver;
  /** A pod that uses the driver, and runs until it is deleted. */
  manifest: Pod;
}

type Trial = Subject & { node: TestNode; calls: Calls<object> };

const among =
  (methods: string[]) =>
  (_request: object, method: string): boolean =>
    methods.includes(method);

async function remove({ driver }: Trial, pod: TestPod): Promise<void> {
  await pod.delete();
  await pod.untilGone();
  await driver.untilUndone();
}

async function expectLeftAlone({ calls }: Trial, pod: TestPod): Promise<void> {
  await pod.resync();
  const { restartCount, state } = await pod.containerStatus();
  expect({ restartCount, runs: !!state?.running }, "its container").to.deep.equal({ restartCount: 0, runs: true });
  const taken = calls.all.filter(({ method }) => TAKE.includes(method)).length;
  check("the calls that take something from the pod", taken, (it) => it.to.equal(0));
}

/** An error that no fault and no stop has caused. It is the first thing to know of a spec that fails. */
function checkAnswers({ calls }: Trial): void {
  const errors = calls.all.flatMap(({ method, outcome = "OK", beganAt, doneAt, message, answer }) => {
    if (!STEPS.includes(method) || beganAt === undefined) return [];
    const { claims = {} } = (answer ?? {}) as { claims?: Record<string, { error?: string }> };
    if (doneAt) return Object.values(claims).flatMap(({ error }) => (error ? `${method}: ${error}` : []));
    return ["OK", "abandoned", "Aborted", "Unavailable"].includes(String(outcome))
      ? []
      : `${method}: ${outcome}: ${message}`;
  });
  check("the driver's own errors", errors[0] ?? "none", (it) => it.to.equal("none"));
}

const SPECS: Record<string, { labels?: string[]; run: (trial: Trial) => Promise<void> }> = {
  "serves a pod before it starts, and undoes that once it has stopped": {
    labels: ["Smoke"],
    async run(trial) {
      const { node, calls, manifest } = trial;
      const held = calls.inject({ when: among(GIVE), hold: "answer" });
      const pod = await node.submit(manifest);
      await held.untilMet();
      const waits = async (): Promise<unknown> => expect((await pod.status()).phase, "its phase").to.equal("Pending");
      await consistently("the pod waits for the driver", waits, { seconds: CHANCE_SECONDS });
      held.lift();
      await pod.untilRunning();

      await expectLeftAlone(trial, pod);
      await remove(trial, pod);
    },
  },
  "repeats each call whose answer is lost": {
    async run(trial) {
      const { node, calls, manifest } = trial;
      const faults = STEPS.map((method) =>
        calls.inject({ when: among([method]), loseAnswer: "DeadlineExceeded", times: 1 }),
      );
      await remove(trial, await node.run(manifest));

      const lost = faults.flatMap((fault) => fault.calls.map(({ method }) => method));
      expect(lost.length, "the lost answers").to.be.at.least(2);
      for (const method of lost) await calls.untilAnswered(method);
    },
  },
  "undoes a call whose answer never came, when the pod is deleted": {
    async run(trial) {
      const { node, calls, manifest } = trial;
      const lost = calls.inject({ when: among(GIVE), loseAnswer: "DeadlineExceeded" });
      const pod = await node.submit(manifest);
      await lost.untilMet();

      await pod.delete();
      await trial.driver.untilUndone();
      await pod.untilGone();
    },
  },
  "leaves a running pod alone through a restart of the kubelet, and undoes everything afterwards": {
    labels: ["Disruptive"],
    async run(trial) {
      const { node, driver, manifest } = trial;
      const pod = await node.run(manifest);
      await node.kubelet.restart();
      await driver.untilRegistered(2);

      await expectLeftAlone(trial, pod);
      await remove(trial, pod);
    },
  },
  "undoes everything for a pod that is deleted while the kubelet is down": {
    labels: ["Disruptive"],
    async run(trial) {
      const { node, manifest } = trial;
      const pod = await node.run(manifest);
      await node.kubelet.stop();
      await pod.delete();
      await node.kubelet.start();

      await remove(trial, pod);
    },
  },
  "repeats a call during which the kubelet was killed": {
    labels: ["Disruptive"],
    async run(trial) {
      const { node, calls, manifest } = trial;
      const held = calls.inject({ when: among(GIVE), hold: "answer", times: 1 });
      const pod = await node.submit(manifest);
      const { method } = await held.untilMet();
      await node.kubelet.kill();

      await pod.untilRunning();
      await calls.untilAnswered(method);
      await remove(trial, pod);
    },
  },
  "leaves a running pod alone through a restart of the driver, and keeps a deleted one until the driver is back": {
    async run(trial) {
      const { node, driver, manifest } = trial;
      const pod = await node.run(manifest);
      await driver.restart();
      await expectLeftAlone(trial, pod);

      await driver.stop();
      await pod.delete();
      await untilStopped(node, [pod.uid]);
      const stays = async (): Promise<unknown> => expect(await node.api.find(pod.path), "the pod").to.be.an("object");
      await consistently("the pod waits for the driver", stays, { seconds: CHANCE_SECONDS });
      await driver.start();
      await eventually("the driver is asked", () => trial.calls.all.some(({ method }) => TAKE.includes(method)));
      await remove(trial, pod);
    },
  },
};

/**
 * Declares, in the describe block that it is called in, the specs that any CSI or DRA driver and the kubelet must pass
 * together. `start` runs in each, and gives a started driver and a pod that uses it.
 */
export function driverSpecs(start: (node: TestNode) => Promise<Subject>): void {
  assertArguments("driverSpecs()", "a function", start);
  for (const [title, { labels, run }] of Object.entries(SPECS)) {
    requiring({ labels, kubelet: QUICK_SYNCS }).it(title, async () => {
      const node = runningSpec("driverSpecs()").node as TestNode;
      const { driver, manifest } = { ...(await start(node)) };
      if (!driver?.calls || !manifest?.spec)
        throw new TypeError("driverSpecs() needs a function that gives { driver, manifest }");
      const trial = { driver, manifest, node, calls: driver.calls as unknown as Calls<object> };
      await run(trial).finally(() => checkAnswers(trial));
    });
  }
}
