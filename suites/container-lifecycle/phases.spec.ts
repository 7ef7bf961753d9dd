import {
  check,
  checkEach,
  eventually,
  expect,
  isReady,
  journaled,
  journaledPod,
  requiring,
  useNode,
  type Pod,
  type TestPod,
} from "nodeproof";
import { OWN_CONTAINERS } from "../support/assumptions.js";
import { finishing } from "../support/journaled.js";
import { kubeletPods } from "../support/kubelet-pods.js";
import { CONFORMANCE, CONFORMANCE_SMOKE } from "../support/labels.js";

function distinct(values: (string | undefined)[]): string[] {
  return values.filter((value, index): value is string => value !== undefined && value !== values[index - 1]);
}

describe("ContainerLifecycle", () => {
  const node = useNode({ ...OWN_CONTAINERS, access: "pods" });

  /** The kubelet lists a pod here for as long as the runtime runs its sandbox or any of its containers. */
  function untilInRuntime(pod: TestPod, runs: boolean): Promise<unknown> {
    return eventually(`the sandbox ${runs ? "runs" : "is gone"}`, async () => {
      const isListed = (await kubeletPods(node, "/runningpods/")).some(({ metadata }) => metadata?.uid === pod.uid);
      expect(isListed, "whether the runtime runs the pod").to.equal(runs);
    });
  }

  /** Every state of a pod that runs until it is told to exit, up to the end of its sandbox. */
  async function wholeLife(exitCode: number): Promise<Pod[]> {
    const containers = [journaled("main", { runs: [["await tell", { exit: exitCode }]] })];
    const pod = await node.run(
      journaledPod({ initContainers: [finishing("init")], containers, restartPolicy: "Never" }),
    );
    await untilInRuntime(pod, true);
    await pod.journal.tell("main");
    await pod.untilPhase(exitCode === 0 ? "Succeeded" : "Failed");
    await untilInRuntime(pod, false);
    // A change of our own marks the end of the history, so that no update before it is still on its way.
    await pod.patch({ metadata: { labels: { seen: "all" } } });
    await eventually("the watch has caught up", () =>
      expect(pod.history().latest().metadata?.labels?.seen).to.equal("all"),
    );
    return pod.history().states();
  }

  for (const [exitCode, last, labels] of [
    [0, "Succeeded", CONFORMANCE_SMOKE],
    [3, "Failed", CONFORMANCE],
  ] as const) {
    const title = `takes a pod that exits with ${exitCode} through Pending and Running to ${last}, and never back`;

    requiring({ ...labels, formerTitle: `PodLifecycle ${title}` }).it(title, async () => {
      const states = await wholeLife(exitCode);

      expect(distinct(states.map(({ status }) => status?.phase))).to.deep.equal(["Pending", "Running", last]);
      for (const state of states.filter(({ status }) => status?.phase === last)) {
        expect(state).to.have.nested.property("status.containerStatuses[0].state.terminated.exitCode", exitCode);
        expect(isReady(state), "whether the finished pod is ready").to.equal(false);
      }
    });
  }

  requiring({ formerTitle: "PodLifecycle keeps a pod's IP and start time in every update once it has them" }).it(
    "keeps a pod's IP and start time in every update once it has them",
    async () => {
      // A field that is lost in a race shows in only some lives.
      const lives = await Promise.all(Array.from({ length: 4 }, () => wholeLife(0)));

      checkEach(lives, (states) => {
        checkEach(["startTime", "podIP"] as const, (field) => {
          const values = states.map(({ status }) => status?.[field]);
          expect(new Set(values.filter(Boolean)).size, `the number of values of ${field}`).to.equal(1);
          const gap = states.slice(values.findIndex(Boolean)).findIndex(({ status }) => !status?.[field]);
          const hasEnded = states[values.findIndex(Boolean) + gap]?.status?.containerStatuses?.[0]?.state?.terminated;
          const lost = hasEnded ? "lost when the pod ends" : "lost while the pod runs";
          check(field, gap < 0 ? "kept" : lost, (it) => it.to.equal("kept"));
        });
      });
    },
  );
});
