import { consistently, eventually, expect, journaled, journaledPod, requiring, useNode, type TestPod } from "nodeproof";
import { OWN_CONTAINERS } from "../support/assumptions.js";
import { finishing } from "../support/journaled.js";
import { kubeletPods } from "../support/kubelet-pods.js";
import { CONFORMANCE } from "../support/labels.js";
import { secondsOf } from "../support/units.js";

const SANDBOX = "PodReadyToStartContainers";
const GATES = ["nodeproof.test/first", "nodeproof.test/second"];

describe("ContainerLifecycle", () => {
  const node = useNode({ ...OWN_CONTAINERS, access: "pods" });

  /** The kubelet's conditions, in the order in which they turn true. */
  function conditionTypes(): string[] {
    return ["PodScheduled", ...(node.version.is(">=1.29") ? [SANDBOX] : []), "Initialized", "ContainersReady", "Ready"];
  }

  /** Waits until these conditions are false, and all the others true. */
  function untilFalse(pod: TestPod, ...types: string[]): Promise<unknown> {
    const holds = (): void => {
      const conditions = pod.history().latest().status?.conditions ?? [];
      const seen = conditionTypes().map((type) => `${type}=${conditions.find((each) => each.type === type)?.status}`);
      expect(seen).to.deep.equal(conditionTypes().map((type) => `${type}=${types.includes(type) ? "False" : "True"}`));
    };
    return eventually(types.length > 0 ? `only ${types.join(", ")} are false` : "every condition is true", holds);
  }

  for (const [hasInit, kind, collection, source] of [
    [true, "ConfigMap", "configmaps", { configMap: { name: "late" } }],
    [false, "Secret", "secrets", { secret: { secretName: "late" } }],
  ] as const) {
    const which = `${hasInit ? "with" : "without"} an init container`;

    requiring(CONFORMANCE).it(`turns the conditions of a pod ${which} true in order`, async () => {
      const initContainers = hasInit ? [journaled("init", { runs: [["await tell", { exit: 0 }]] })] : [];
      const containers = [journaled("main", { probes: { readiness: { results: "-" } } })];
      const pod = await node.submit(journaledPod({ initContainers, containers }));
      if (hasInit) {
        await pod.untilContainerRunning("init");
        await untilFalse(pod, "Initialized", "ContainersReady", "Ready");
        await pod.journal.tell("init");
      }
      await pod.untilContainerRunning("main");
      await untilFalse(pod, "ContainersReady", "Ready");
      await pod.journal.switchProbe("main", "readiness", "+");
      await untilFalse(pod);

      // Without init containers a pod is initialised before it has a sandbox.
      const ordered = conditionTypes().filter((type) => hasInit || type !== "Initialized");
      const times = ordered.map((type) =>
        secondsOf(
          pod
            .history()
            .latest()
            .status?.conditions?.find((each) => each.type === type)?.lastTransitionTime,
        ),
      );
      // One update can set both of the last two, each with its own reading of the clock.
      for (const [index, time] of times.slice(0, -2).entries())
        expect(time, `the transition of ${ordered[index]}`).to.be.at.most(Math.min(...times.slice(index + 1)) + 1);
    });

    requiring(CONFORMANCE).it(
      `holds back the conditions of a pod ${which} until the ${kind} of a volume exists`,
      async () => {
        const main = journaled("main", { volumeMounts: [{ name: "late", mountPath: "/late" }] });
        const volumes = [{ name: "late", ...source }];
        const pod = await node.submit(
          journaledPod({ initContainers: hasInit ? [finishing("init")] : [], containers: [main], volumes }),
        );
        await pod.untilEvent("FailedMount");
        await untilFalse(pod, SANDBOX, ...(hasInit ? ["Initialized"] : []), "ContainersReady", "Ready");
        await node.create(`/api/v1/namespaces/${node.namespace}/${collection}`, { metadata: { name: "late" } });

        await untilFalse(pod);
      },
    );
  }

  it("leaves a pod that has completed initialised, with no sandbox and not ready", async () => {
    const pod = await node.submit(journaledPod({ containers: [finishing("main")], restartPolicy: "Never" }));
    await pod.untilPhase("Succeeded");

    await untilFalse(pod, SANDBOX, "ContainersReady", "Ready");
    expect(
      pod
        .history()
        .latest()
        .status?.conditions?.find(({ type }) => type === "Ready"),
    ).to.include({
      reason: "PodCompleted",
    });
  });

  requiring(CONFORMANCE).it("makes a pod Ready only while all its readiness gates are true", async () => {
    const pod = await node.run(journaledPod({ readinessGates: GATES.map((conditionType) => ({ conditionType })) }));
    const setGate = (index: number, status: string): Promise<unknown> =>
      pod.patch(
        { status: { conditions: [{ type: GATES[index], status }] } },
        { type: "strategic", subresource: "status" },
      );
    const untilHeldOnlyBy = (index: number): Promise<unknown> =>
      eventually(`only ${GATES[index]} holds it back`, () => {
        const {
          status,
          reason,
          message = "",
        } = pod
          .history()
          .latest()
          .status?.conditions?.find(({ type }) => type === "Ready") ?? {};
        expect([status, reason]).to.deep.equal(["False", "ReadinessGatesNotReady"]);
        expect(
          GATES.filter((gate) => message.includes(gate)),
          "the gates in its message",
        ).to.deep.equal([GATES[index]]);
      });
    await untilFalse(pod, "Ready");

    await setGate(0, "True");
    await untilHeldOnlyBy(1);
    await setGate(1, "True");
    await pod.untilReady();
    await setGate(0, "False");
    await untilHeldOnlyBy(0);
    await untilFalse(pod, "Ready");
  });

  requiring(CONFORMANCE).it("learns of a change to a pod's labels, and restarts nothing for it", async () => {
    const pod = await node.run(journaledPod());
    await pod.journal.until("main starts");
    await pod.patch({ metadata: { labels: { changed: pod.uid } } });

    await eventually("the kubelet lists the new label", async () =>
      expect((await kubeletPods(node)).map(({ metadata }) => metadata?.labels?.changed)).to.include(pod.uid),
    );
    await consistently(
      "it runs on",
      async () => expect((await pod.journal.read("main")).steps()).to.deep.equal(["main starts"]),
      { until: () => pod.resync(), seconds: 1 },
    );
  });

  requiring({ versions: ">=1.34", labels: ["PodObservedGenerationTracking"] }).it(
    "reports the generation that it has acted on, in the status and in each condition",
    async () => {
      const pod = await node.run(journaledPod({ activeDeadlineSeconds: 900 }));

      for (const [generation, activeDeadlineSeconds] of [[1], [2, 800], [3, 700]]) {
        if (activeDeadlineSeconds) await pod.patch({ spec: { activeDeadlineSeconds } });
        await eventually(`generation ${generation} is observed`, () => {
          const { metadata, status } = pod.history().latest();
          const ofConditions = conditionTypes().map(
            (type) => status?.conditions?.find((each) => each.type === type)?.observedGeneration,
          );
          expect([...new Set([metadata?.generation, status?.observedGeneration, ...ofConditions])]).to.deep.equal([
            generation,
          ]);
        });
      }
    },
  );
});
