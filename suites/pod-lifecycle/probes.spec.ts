import {
  eventually,
  expect,
  followLog,
  isReady,
  PATIENT,
  pods,
  probesOf,
  requiring,
  restartContainer,
  restartingPod,
  switchedProbe,
  switchProbe,
  untilReady,
  untilRestarted,
  useNode,
} from "nodeproof";

const volumes = { probes: {} };

describe("PodLifecycle", () => {
  const node = useNode({ access: "pods" });

  requiring({ labels: ["NodeConformance"] }).it(
    "Ready follows the readiness probe both ways, with no restart",
    async () => {
      const pod = await node.run(restartingPod({ volumes, container: { readinessProbe: switchedProbe("readiness") } }));
      const { pass, fail, untilRun } = probesOf(pod);
      const history = pod.history();
      await untilRun("readiness", 2);
      expect(history.states().some(isReady), "whether it was ready before the probe passed").to.equal(false);

      await pass("readiness");
      await untilReady(pod);
      await fail("readiness");
      await untilReady(pod, false);
      expect(await pod.containerStatus()).to.include({ ready: false, restartCount: 0 });
    },
  );

  it("a restarted container is not ready until its own readiness probe passes", async () => {
    const first = `[ ! -e /probes/ran ] || { ${switchProbe("readiness", "fail")}; }; touch /probes/ran`;
    const readinessProbe = switchedProbe("readiness", { ...PATIENT, passing: true, initialDelaySeconds: 2 });
    const pod = await node.run(restartingPod({ volumes, first, container: { readinessProbe } }));
    await untilReady(pod);
    await restartContainer(pod);
    await probesOf(pod).untilRun("readiness", 2);

    await eventually(
      "the new instance is not ready",
      async () => expect((await pod.containerStatus()).ready).to.equal(false),
      { within: 15 },
    );
  });

  requiring({ labels: ["NodeConformance"] }).it(
    "restarts a container when its liveness probe reaches the failure threshold, and not before",
    async () => {
      // The second instance keeps the first one's count, and passes.
      const first = `
      [ ! -e /probes/ran ] || { ${switchProbe("liveness", "pass")}; }; touch /probes/ran
      trap 'cp /probes/liveness.runs /probes/fatal.runs; exit 0' TERM`;
      const livenessProbe = switchedProbe("liveness", { failureThreshold: 3 });
      const pod = await node.submit(restartingPod({ volumes, first, container: { livenessProbe } }));
      await pod.untilPhase("Running");
      await untilRestarted(pod);

      expect(await probesOf(pod).runs("fatal"), "the failures before the kill").to.equal(3);
      await eventually("the events say why", async () => {
        expect((await pod.events()).map(({ reason }) => reason)).to.include.members(["Unhealthy", "Killing"]);
      });
    },
  );

  it("fails a pod that may not restart when its liveness probe fails", async () => {
    const [first, spec] = ["trap 'exit 7' TERM", { terminationGracePeriodSeconds: 30 }];
    const livenessProbe = switchedProbe("liveness", { passing: true });
    const pod = await node.run(pods.idle({ volumes, first, spec, container: { livenessProbe } }));
    await probesOf(pod).untilRun("liveness", 2);
    // The exec may die with the container.
    await pod.exec(["sh", "-c", switchProbe("liveness", "fail")]);
    await pod.untilPhase("Failed");

    const status = await pod.containerStatus();
    expect(status).to.include({ restartCount: 0, ready: false });
    expect(status.state?.terminated?.exitCode, "the exit code of its trap for SIGTERM").to.equal(7);
  });

  requiring({ versions: ">=1.20", labels: ["NodeConformance", "ExecProbeTimeout"] }).it(
    "counts an exec probe that outlasts its timeout as failed",
    async () => {
      const slow = { exec: { command: ["sh", "-c", "sleep 4"] }, periodSeconds: 1, failureThreshold: 1 };
      const containers = [
        pods.container("hasty", { livenessProbe: { ...slow, timeoutSeconds: 1 } }),
        pods.container("patient", { readinessProbe: { ...slow, timeoutSeconds: 60 } }),
      ];
      const pod = await node.submit(restartingPod({ spec: { containers } }));
      await pod.untilPhase("Running");
      await eventually("the same probe passes when it is given the time", async () =>
        expect((await pod.containerStatus("patient")).ready).to.equal(true),
      );

      await eventually("the container is restarted", async () => {
        expect((await pod.containerStatus("hasty")).restartCount, "its restarts").to.be.above(0);
      });
    },
  );

  it("probes over HTTP and TCP at the pod's own address", async () => {
    const timing = { periodSeconds: 1, timeoutSeconds: 30, failureThreshold: 1 };
    const containers = [
      pods.container("http", { readinessProbe: { ...timing, httpGet: { path: "/ready", port: 8080 } } }),
      pods.container("tcp", { readinessProbe: { ...timing, tcpSocket: { port: 8080 } } }),
    ];
    const pod = await node.run(pods.idle({ spec: { containers } }));
    const untilOnly = (names: string): Promise<unknown> =>
      eventually(`"${names}" are ready`, async () => {
        const ready = (await pod.status()).containerStatuses?.filter((status) => status.ready);
        expect(ready?.map(({ name }) => name).join()).to.equal(names);
      });

    await pod.sh("httpd -p 8080 -h /tmp");
    await untilOnly("tcp");
    await pod.sh("touch /tmp/ready");
    await untilOnly("http,tcp");
  });

  it("goes on probing readiness while a pod terminates", async () => {
    // It outlives SIGTERM until the spec ends.
    const first = "trap 'touch /probes/term; until [ -e /probes/end ]; do sleep 1; done; exit 0' TERM";
    const spec = { terminationGracePeriodSeconds: 120 };
    const readinessProbe = switchedProbe("readiness", { passing: true });
    const pod = await node.run(pods.idle({ spec, volumes, first, container: { readinessProbe } }));
    node.defer(() => pod.exec(["touch", "/probes/end"]));
    const { untilRun } = probesOf(pod);
    await untilReady(pod);
    await untilRun("readiness", 2);
    await pod.delete();
    await eventually("the container got SIGTERM", async () =>
      expect((await pod.exec(["ls", "/probes/term"])).exitCode).to.equal(0),
    );

    await untilRun("readiness", 4, { when: "after SIGTERM" });
  });

  requiring({ versions: ">=1.21" }).it(
    "does not cut a terminating pod's grace period short for its liveness probe",
    async () => {
      const first = `
        runs() { wc -l </probes/liveness.runs; }
        trap '${switchProbe("liveness", "fail")}; early=$(runs); sleep 8; echo finished $(($(runs) - early)); exit 0' TERM
        echo listening`;
      const spec = { terminationGracePeriodSeconds: 60 };
      // A kill for the probe would otherwise grant the pod's own grace period, and look like none.
      const livenessProbe = switchedProbe("liveness", { passing: true, terminationGracePeriodSeconds: 1 });
      const pod = await node.run(restartingPod({ volumes, first, spec, container: { livenessProbe } }));
      const log = await followLog(pod);
      await probesOf(pod).untilRun("liveness", 2);
      await pod.delete();
      await pod.untilGone();
      const finished = (await log.untilEnded()).filter((line) => line.startsWith("finished "));

      expect(finished.length, "the times that it finished its shutdown").to.equal(1);
      // Older releases ignore a probe's own grace period, so the probe must also have stopped. One run may be under way.
      expect(Number(finished[0]?.split(" ")[1]), "the probe's runs after SIGTERM").to.be.at.most(1);
    },
  );
});
