import {
  check,
  checkEach,
  consistently,
  eventually,
  expect,
  firstExit,
  journaled,
  journaledPod,
  pods,
  requiring,
  sidecar,
  uniqueName,
  untilContainersWith,
  useNode,
  type JournaledContainer,
  type Pod,
  type Requirements,
  type TestPod,
} from "nodeproof";
import { endFromNode } from "../support/from-node.js";
import { finishing, SIDECARS } from "../support/journaled.js";
import { untilReadmitted } from "../support/kubelet-restart.js";

/** Its first instance exits when it is told to. */
const main = journaled("main", { runs: [["await tell", { exit: 0 }], []] });

function formerly(title: string): Requirements {
  return { formerTitle: `PodLifecycle across a restart of the kubelet ${title}` };
}

/** The phases of a pod from its first final one on. */
function finalPhasesIn(states: Pod[]): string {
  const since = states.findIndex(({ status }) => status?.phase === "Succeeded" || status?.phase === "Failed");
  const phases = states.slice(since).map(({ status }) => [status?.phase, status?.reason].filter(Boolean).join(" for "));
  return [...new Set(phases)].join(", then ");
}

describe("ContainerLifecycle", () => {
  describe("across a restart of the kubelet,", () => {
    const node = useNode({ labels: ["Disruptive"] });

    async function expectStayFinished(
      roles: Record<string, [TestPod, "Succeeded" | "Failed"]>,
      meanwhile?: () => Promise<unknown>,
    ): Promise<void> {
      for (const [pod, phase] of Object.values(roles)) {
        // A wait also brings the history up to date, once that is open.
        pod.history();
        await pod.untilPhase(phase);
      }
      await meanwhile?.();
      await node.kubelet.restart();

      const stay = (): void =>
        checkEach(Object.entries(roles), ([role, [pod, phase]]) =>
          check(`the phases of ${role}`, finalPhasesIn(pod.history().states()), (it) => it.to.equal(phase)),
        );
      await consistently("they stay finished", stay, { until: () => untilReadmitted(node), seconds: 1 });
    }

    requiring(formerly("leaves a running pod's container and IP as they are")).it(
      "leaves a running pod's container and IP as they are, and runs no init container again",
      async () => {
        const pod = await node.run(journaledPod({ initContainers: [finishing("init")], containers: [main] }));
        const { containerID } = await pod.untilContainerRunning("main");
        const { podIP } = (await pod.until("has an IP", ({ status }) => Boolean(status?.podIP))).status ?? {};
        await node.kubelet.restart();
        await untilReadmitted(node);

        expect(await pod.status()).to.include({ phase: "Running", podIP });
        expect(await pod.containerStatus()).to.include({ containerID, restartCount: 0 });
        await pod.journal.tell("main");
        expect((await pod.journal.until("main starts", 2)).starts()).to.deep.equal(["init", "main", "main"]);
      },
    );

    requiring(formerly("does not run a Succeeded pod again")).it("runs no finished pod again", async () => {
      const path = await node.scratchFolder();
      const exiting = (code: number): Promise<TestPod> =>
        node.submit(
          pods.script(`echo ${code} >>/log/runs; exit ${code}`, { volumes: { log: { hostPath: { path } } } }),
        );
      await expectStayFinished({
        "the pod that succeeded": [await exiting(0), "Succeeded"],
        "the pod that failed": [await exiting(1), "Failed"],
      });

      expect((await node.readFile(`${path}/runs`)).split("\n"), "their runs").to.have.members(["0", "1"]);
    });

    requiring(formerly("keeps a Succeeded pod so when the node no longer matches its selector")).it(
      "keeps a pod Succeeded when the node no longer matches its selector",
      async () => {
        const label = `nodeproof.test/${uniqueName("label")}`;
        const setLabel = (value: string | null): Promise<unknown> =>
          node.patch({ metadata: { labels: { [label]: value } } });
        node.defer(() => setLabel(null));
        await setLabel("set");
        // The restart makes the kubelet read the Node anew, so that it cannot judge the pod by a stale copy.
        await node.kubelet.restart();
        const pod = await node.submit(pods.script("true", { spec: { nodeSelector: { [label]: "set" } } }));
        const control = await node.submit(pods.script("true"));

        await expectStayFinished(
          { "a pod without a selector": [control, "Succeeded"], "the pod with the selector": [pod, "Succeeded"] },
          () => setLabel(null),
        );
      },
    );

    requiring(formerly("stops a pod that was force-deleted while it was down")).it(
      "stops a pod that was removed by force meanwhile",
      async () => {
        const marker = uniqueName("orphan");
        const pod = await node.run(pods.idle({ first: `# ${marker}` }));
        await untilContainersWith(node, marker, 1);
        await node.kubelet.stop();
        await pod.delete(0);
        await node.kubelet.start();

        await untilContainersWith(node, marker, 0);
      },
    );

    requiring({ formerTitle: "PodLifecycle goes on with the next init container after a restart of the kubelet" }).it(
      "goes on with the next init container when one has finished meanwhile",
      async () => {
        const initContainers = [journaled("first", { runs: [["await tell", { exit: 0 }]] }), finishing("second")];
        const pod = await node.submit(journaledPod({ initContainers }));
        await pod.journal.until("first starts");
        await node.kubelet.stop();
        await endFromNode(pod, "first");
        await node.kubelet.start();

        expect((await pod.journal.until("main starts")).starts()).to.deep.equal(["first", "second", "main"]);
      },
    );

    requiring({
      ...SIDECARS,
      formerTitle: "PodLifecycle with a sidecar restarts a main container that exits after a restart of the kubelet",
    }).it("still restarts an app container that exits beside a sidecar", async () => {
      const runWith = (side: JournaledContainer): Promise<TestPod> =>
        node.run(journaledPod({ initContainers: [sidecar(journaled("side", side))], containers: [main] }));
      const [control, pod] = await Promise.all([runWith({}), runWith({ probes: { startup: {} } })]);
      await node.kubelet.restart();
      await control.journal.tell("main");
      await control.untilContainerRunning("main", 1);
      await pod.journal.tell("main");
      await firstExit(pod, "main");

      await eventually("the container is restarted", () =>
        check("the restarts beside a sidecar with a startup probe", pod.history().status("main").restartCount, (it) =>
          it.to.be.above(0),
        ),
      );
      await pod.untilContainerRunning("main", 1);
    });
  });
});
