import {
  AWAIT_IDLE,
  awaitFile,
  check,
  checkEach,
  checkGrace,
  eventually,
  expect,
  GRACE_SECONDS,
  isReady,
  MiB,
  pods,
  requiring,
  restartContainer,
  restartingPod,
  runWitness,
  useNode,
  witness,
  type Pod,
  type TestPod,
} from "nodeproof";

function isFinished({ status }: Pod): boolean {
  return status?.phase === "Succeeded" || status?.phase === "Failed";
}

function distinct(values: (string | undefined)[]): string[] {
  return values.filter((value, index): value is string => value !== undefined && value !== values[index - 1]);
}

describe("PodLifecycle", () => {
  const node = useNode({ access: "pods" });

  /** The kubelet lists a pod here for as long as the runtime runs its sandbox or any of its containers. */
  function untilInRuntime(pod: TestPod, runs: boolean): Promise<unknown> {
    return eventually(`the sandbox ${runs ? "runs" : "is gone"}`, async () => {
      const { items } = JSON.parse(await node.get("/runningpods/")) as { items: Pod[] | null };
      const isListed = (items ?? []).some(({ metadata }) => metadata?.uid === pod.uid);
      expect(isListed, "whether the runtime runs the pod").to.equal(runs);
    });
  }

  /** Every state of a pod that runs until it is told to exit, up to the end of its sandbox. */
  async function wholeLife(exitCode: number): Promise<Pod[]> {
    const initContainers = [pods.container("init", { script: "true" })];
    const script = `${awaitFile("/tmp/done")}; exit ${exitCode}`;
    const pod = await node.run(pods.script(script, { spec: { initContainers } }));
    const history = pod.history();
    await untilInRuntime(pod, true);
    await pod.exec(["touch", "/tmp/done"]);
    await pod.untilPhase(exitCode === 0 ? "Succeeded" : "Failed");
    await untilInRuntime(pod, false);
    return lastWords(pod, history.states.bind(history));
  }

  /** A change of its own marks the end of the history, so that no update before it is still on its way. */
  async function lastWords(pod: TestPod, states: () => Pod[]): Promise<Pod[]> {
    await node.api.patch(pod.path, { metadata: { labels: { seen: "all" } } });
    await eventually("the watch has caught up", () => expect(states().at(-1)?.metadata?.labels?.seen).to.equal("all"));
    return states();
  }

  for (const [exitCode, last] of [
    [0, "Succeeded"],
    [3, "Failed"],
  ] as const) {
    requiring({ labels: ["NodeConformance"] }).it(
      `takes a pod that exits with ${exitCode} through Pending and Running to ${last}, and never back`,
      async () => {
        const states = await wholeLife(exitCode);

        expect(distinct(states.map(({ status }) => status?.phase))).to.deep.equal(["Pending", "Running", last]);
        expect(states.at(-1)).to.have.nested.property(
          "status.containerStatuses[0].state.terminated.exitCode",
          exitCode,
        );
      },
    );
  }

  it("never reports a finished pod as ready, or with a running container", async () => {
    const finished = (await wholeLife(3)).filter(isFinished);
    const running = finished.filter(({ status }) => status?.containerStatuses?.some(({ state }) => state?.running));

    expect(finished.length, "the updates that are finished").to.be.above(0);
    expect(finished.filter(isReady).length, "the updates that are finished and ready").to.equal(0);
    expect(running.length, "the updates that are finished with a running container").to.equal(0);
  });

  it("keeps a pod's IP and start time in every update once it has them", async () => {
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
  });

  // By default, garbage collection removes the last instance if it runs while the next is being created.
  const flags = ["--maximum-dead-containers-per-container=2"];
  requiring({ access: "exclusive", flags, labels: ["NodeConformance"] }).it(
    "reports the exit code and termination message of a container's last instance",
    async () => {
      const first = "trap 'echo farewell >/dev/termination-log; exit 5' TERM";
      const pod = await node.run(restartingPod({ first }));
      const { containerID } = await pod.containerStatus();
      await restartContainer(pod);
      const { restartCount, lastState } = await pod.containerStatus();

      expect(restartCount).to.equal(1);
      expect(lastState?.terminated).to.include({ exitCode: 5, reason: "Error", message: "farewell\n", containerID });
    },
  );

  requiring({ labels: ["NodeConformance"] }).it(
    "restarts a container under OnFailure until it succeeds, and no further",
    async () => {
      const script = "echo >>/scratch/runs; [ $(wc -l </scratch/runs) = 2 ]";
      const pod = await node.submit(
        pods.script(script, { volumes: { scratch: {} }, spec: { restartPolicy: "OnFailure" } }),
      );
      await pod.untilPhase("Succeeded");

      expect((await pod.containerStatus()).restartCount).to.equal(1);
    },
  );

  requiring({ labels: ["NodeConformance"] }).it("fails a pod that outlives activeDeadlineSeconds", async () => {
    const pod = await node.run(restartingPod());
    await node.api.patch(pod.path, { spec: { activeDeadlineSeconds: 1 } });

    // The kubelet checks the deadline when it syncs the pod, which it does on each change of it.
    await eventually("the pod has failed", async () => {
      await node.api.patch(pod.path, { metadata: { annotations: { asked: String(Date.now()) } } });
      expect(await pod.status()).to.include({ phase: "Failed", reason: "DeadlineExceeded" });
    });
  });

  requiring({ labels: ["NodeConformance"] }).it("fails a pod whose container exceeds its memory limit", async () => {
    // The runtime can miss the kernel's notice if the container has only just started, or is gone at once.
    const exceed = `dd if=/dev/zero of=/dev/null bs=${64 * MiB} count=1`;
    const script = `${awaitFile("/tmp/go")}; ${exceed}; code=$?; sleep 2; exit $code`;
    const pod = await node.run(pods.script(script, { limits: { memory: "32Mi" } }));
    await pod.exec(["touch", "/tmp/go"]);
    await pod.untilPhase("Failed");

    expect((await pod.containerStatus()).state?.terminated).to.include({ exitCode: 137, reason: "OOMKilled" });
  });

  describe("on deletion", () => {
    requiring({ labels: ["NodeConformance"] }).it(
      "gives a container its grace period between SIGTERM and SIGKILL",
      async () => {
        const { pod, secondsOfGrace } = await runWitness(node, GRACE_SECONDS);
        await pod.delete();

        checkGrace(await secondsOfGrace());
      },
    );

    requiring({ access: "host", labels: ["NodeConformance"] }).it(
      "removes a pod only once its process is dead",
      async () => {
        const { manifest, untilListening, expectDead } = await witness(node, 3);
        const pod = await node.run(manifest);
        await untilListening();
        await pod.delete();
        await pod.untilGone();

        await expectDead();
      },
    );

    requiring({ versions: ">=1.27", labels: ["NodeConformance"] }).it(
      "gives a pod a final phase before it is removed",
      async () => {
        const pod = await node.run(
          restartingPod({ first: "trap 'exit 4' TERM", spec: { terminationGracePeriodSeconds: 30 } }),
        );
        const history = pod.history();
        await pod.sh(AWAIT_IDLE);
        await pod.delete();
        await pod.untilGone();

        await eventually(
          "the last update is final",
          () => {
            const { status } = history.states().at(-1) ?? {};
            expect([status?.phase, status?.containerStatuses?.[0]?.state?.terminated?.exitCode]).to.deep.equal([
              "Failed",
              4,
            ]);
          },
          { within: 10 },
        );
      },
    );
  });
});
