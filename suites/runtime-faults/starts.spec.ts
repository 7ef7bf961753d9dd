import {
  check,
  eventually,
  expect,
  journaled,
  journaledPod,
  pods,
  relayRuntime,
  requiring,
  useNode,
  type RuntimeRelay,
  type TestPod,
} from "nodeproof";
import { finishing } from "../support/journaled.js";
import { SMOKE } from "../support/labels.js";
import { untilWarning } from "../support/starts.js";
import { about, livingSandboxes, named } from "./aim.js";

const STEPS = ["RunPodSandbox", "CreateContainer", "StartContainer"];
const WORDS = "the runtime is out of luck";
const TIMEOUT = 10;

type Effect = { fail: string } | { loseAnswer: string } | { hold: "answer" };

/** Waits until the pod runs and has been synced again, and asserts that nothing of it was doubled or lost. */
async function expectStartedOnce(relay: RuntimeRelay, pod: TestPod, method: string): Promise<void> {
  await pod.untilReady();
  await pod.journal.until("main starts");
  await pod.resync();
  const starts = (await pod.journal.readNow("main")).starts().join();
  check(`the starts after ${method}`, starts, (it) => it.to.equal("init,main"));
  check(`the sandboxes after ${method}`, livingSandboxes(relay, pod.name), (it) => it.to.equal(1));
}

describe("RuntimeFaults", () => {
  const node = useNode({ labels: ["Disruptive"] });

  /** Submits one pod for each step of a start. The first such call for its sandbox, or for a container, meets the fault. */
  function submitUnlucky(
    relay: RuntimeRelay,
    effect: Effect,
    container: string,
  ): Promise<{ method: string; pod: TestPod }[]> {
    const submitted = STEPS.map(async (method) => {
      const { manifest, name } = named(journaledPod({ initContainers: [finishing("init")] }), method);
      const when = about(relay, name, method === "RunPodSandbox" ? undefined : container);
      const fault = relay.calls.inject({ method, when, times: 1, message: WORDS, ...effect });
      const pod = await node.submit(manifest);
      await fault.untilMet();
      return { method, pod };
    });
    return Promise.all(submitted);
  }

  requiring(SMOKE).it(
    "warns with the runtime's words when a step of a pod's start fails, and tries again",
    async () => {
      const relay = await relayRuntime(node);

      for (const { method, pod } of await submitUnlucky(relay, { fail: "Internal" }, "main")) {
        await untilWarning(pod, method === "RunPodSandbox" ? "FailedCreatePodSandBox" : "Failed", new RegExp(WORDS));
        await expectStartedOnce(relay, pod, method);
      }
    },
  );

  for (const [kind, container] of Object.entries({ "an init container": "init", "an app container": "main" })) {
    it(`starts a sandbox and ${kind} once when the runtime's answer is lost`, async () => {
      const relay = await relayRuntime(node);
      const unlucky = await submitUnlucky(relay, { loseAnswer: "DeadlineExceeded" }, container);

      for (const { method, pod } of unlucky) await expectStartedOnce(relay, pod, method);
    });
  }

  it("starts a sandbox and a container once when the kubelet is killed before the runtime's answer", async () => {
    const relay = await relayRuntime(node);
    const unlucky = await submitUnlucky(relay, { hold: "answer" }, "main");
    await node.kubelet.kill();

    for (const { method, pod } of unlucky) await expectStartedOnce(relay, pod, method);
  });

  it("gives the true exit code of a container that ran although its start was reported as failed", async () => {
    const relay = await relayRuntime(node);
    const fault = relay.calls.inject({ method: "StartContainer", loseAnswer: "Unavailable" });
    const containers = [journaled("main", { runs: [[{ sleep: 1 }, { exit: 0 }]] })];
    const pod = await node.submit(journaledPod({ containers, restartPolicy: "Never" }));
    await pod.untilPhase("Succeeded");

    expect(fault.calls, "its starts").to.have.lengthOf(1);
    expect((await pod.containerStatus()).state?.terminated).to.include({ exitCode: 0 });
  });

  requiring({ kubelet: { runtimeRequestTimeout: `${TIMEOUT}s` } }).it(
    "gives up a call after runtimeRequestTimeout and makes it again, and starts other pods meanwhile",
    async () => {
      const relay = await relayRuntime(node);
      const { manifest, name } = named(pods.idle(), "stuck");
      const fault = relay.calls.inject({ method: "CreateContainer", when: about(relay, name), hold: "request" });
      const stuck = await node.submit(manifest);
      const first = await fault.untilMet();
      await node.run(pods.idle());
      await eventually("the kubelet has given the call up", () => expect(first.outcome).to.equal("abandoned"));
      fault.lift();

      await stuck.untilRunning();
      // The relay sees the call a little after the kubelet has begun to count.
      const seconds = (first.endedAt ?? NaN) - first.arrivedAt;
      check("seconds until it gave up", seconds, (it) => it.to.be.within(TIMEOUT - 3, TIMEOUT + 5));
    },
  );
});
