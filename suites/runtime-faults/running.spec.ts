import { consistently, expect, journaled, journaledPod, relayRuntime, requiring, useNode } from "nodeproof";
import { endFromNode } from "../support/from-node.js";
import { KEEPS_LAST_INSTANCE } from "../support/last-instance.js";
import { about, livingSandboxes } from "./aim.js";

describe("RuntimeFaults", () => {
  const node = useNode({ labels: ["Disruptive"] });

  for (const [what, method] of Object.entries({
    "list its containers": ["ListPodSandbox", "ListContainers"],
    "tell a container's status": ["PodSandboxStatus", "ContainerStatus"],
  })) {
    requiring(KEEPS_LAST_INSTANCE).it(
      `leaves containers alone while the runtime cannot ${what}, and then restarts one that has exited`,
      async () => {
        const relay = await relayRuntime(node);
        const containers = [journaled("main"), journaled("brief", { runs: [["await tell", { exit: 1 }], []] })];
        const pod = await node.run(journaledPod({ containers }));
        for (const { name } of containers) await pod.journal.until(`${name} starts`);
        const fault = relay.calls.inject({ method, fail: "Unavailable" });
        await endFromNode(pod, "brief");
        await fault.untilMet(fault.calls.length + 4);
        fault.lift();

        const { lastState } = await pod.untilContainerRunning("brief", 1);
        expect(lastState?.terminated).to.include({ exitCode: 1 });
        expect((await pod.journal.readNow("main")).stepsOf("main")).to.deep.equal(["starts"]);
        expect(await pod.containerStatus("main")).to.include({ restartCount: 0 });
      },
    );
  }

  it("does not count a probe that the runtime could not run as a failure", async () => {
    const relay = await relayRuntime(node);
    const probes = { liveness: { by: "exec" }, readiness: { by: "exec" } } as const;
    const pod = await node.run(journaledPod({ containers: [journaled("main", { probes })] }));
    await pod.untilReady();
    const fault = relay.calls.inject({ method: "ExecSync", when: about(relay, pod.name), fail: "Unavailable" });
    // The kubelet tries each run of a probe three times.
    await fault.untilMet(3 * 2 * 3);
    fault.lift();
    const passes = (await pod.journal.readNow("main")).count("main liveness probe passes");
    await pod.journal.until("main liveness probe passes", passes + 1);
    await pod.resync();

    const readiness = pod
      .history()
      .statuses("main")
      .map(({ ready }) => ready);
    expect(readiness.slice(readiness.indexOf(true)), "its readiness").to.not.include(false);
    expect((await pod.journal.readNow("main")).steps(/starts|SIGTERM/)).to.deep.equal(["main starts"]);
  });

  it("starts no second container while it cannot stop one that has failed its liveness probe", async () => {
    const relay = await relayRuntime(node);
    const pod = await node.run(journaledPod({ containers: [journaled("main", { probes: { liveness: {} } })] }));
    await pod.journal.until("main starts");
    const fault = relay.calls.inject({ method: "StopContainer", when: about(relay, pod.name), fail: "Internal" });
    await pod.journal.switchProbe("main", "liveness", "-+");
    await fault.untilMet(2);
    expect((await pod.journal.readNow("main")).starts(), "the starts meanwhile").to.deep.equal(["main"]);
    fault.lift();

    (await pod.journal.until("main starts", 2)).expectOrder("main exits", ["main starts", 2]);
  });

  it("keeps a deleted pod until the runtime has stopped its container, and then its sandbox", async () => {
    const relay = await relayRuntime(node);
    const pod = await node.run(journaledPod());
    await pod.journal.until("main starts");
    const when = about(relay, pod.name);
    const container = relay.calls.inject({ method: "StopContainer", when, fail: "Unavailable" });
    const sandbox = relay.calls.inject({ method: "StopPodSandbox", when, fail: "Unavailable" });
    const phase = async (): Promise<unknown> => (await node.api.find<{ status: object }>(pod.path))?.status;
    await pod.delete();

    await consistently(
      "the pod is there, and Running",
      async () => expect(await phase(), "its status").to.include({ phase: "Running" }),
      { until: () => container.untilMet(2) },
    );
    container.lift();
    const stopped = await relay.calls.untilAnswered("StopContainer");
    expect(relay.subjectOf(stopped.request), "what was stopped").to.include({ pod: pod.name });
    expect((await pod.journal.readFromNode()).stepsOf("main")).to.deep.equal(["starts", "gets SIGTERM", "exits 0"]);
    await consistently("the pod is there", async () => expect(await phase(), "its status").to.exist, {
      until: () => sandbox.untilMet(sandbox.calls.length + 1),
    });
    sandbox.lift();

    await pod.untilGone();
    expect(livingSandboxes(relay, pod.name), "its sandboxes").to.equal(0);
  });
});
