import {
  eventually,
  expect,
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
  useNode,
} from "nodeproof";
import { CONFORMANCE } from "../support/labels.js";

const volumes = { probes: {} };

describe("Probes", () => {
  const node = useNode({ access: "pods" });

  requiring({
    ...CONFORMANCE,
    formerTitle: "PodLifecycle Ready follows the readiness probe both ways, with no restart",
  }).it("lets Ready follow the readiness probe both ways, with no restart", async () => {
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
  });

  requiring({ formerTitle: "PodLifecycle a restarted container is not ready until its own readiness probe passes" }).it(
    "keeps a restarted container unready until its own readiness probe passes",
    async () => {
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
    },
  );

  requiring({ formerTitle: "PodLifecycle goes on probing readiness while a pod terminates" }).it(
    "goes on probing readiness while a pod terminates",
    async () => {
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
    },
  );

  requiring({
    versions: ">=1.20",
    labels: [...CONFORMANCE.labels, "ExecProbeTimeout"],
    formerTitle: "PodLifecycle counts an exec probe that outlasts its timeout as failed",
  }).it("counts an exec probe that outlasts its timeout as failed", async () => {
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
  });
});
