import {
  eventually,
  expect,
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
  type TestPod,
} from "nodeproof";

const volumes = { probes: {} };
const PASSING = { passing: true };

describe("Probes", () => {
  const node = useNode({ access: "pods", versions: ">=1.18", labels: ["StartupProbe"] });

  function untilStarted(pod: TestPod): Promise<unknown> {
    return eventually("the container has started", async () =>
      expect((await pod.containerStatus()).started).to.equal(true),
    );
  }

  requiring({
    formerTitle: "PodLifecycle runs no other probe, and is neither started nor ready, until the startup probe passes",
  }).it("runs no other probe, and is neither started nor ready, until the startup probe passes", async () => {
    const container = {
      startupProbe: switchedProbe("startup", PATIENT),
      livenessProbe: switchedProbe("liveness", PASSING),
      readinessProbe: switchedProbe("readiness", PASSING),
    };
    const pod = await node.run(pods.idle({ volumes, container }));
    const { pass, runs, untilRun } = probesOf(pod);
    await untilRun("startup", 3);

    expect(await pod.containerStatus()).to.include({ started: false, ready: false });
    expect([await runs("liveness"), await runs("readiness")], "the runs of the others").to.deep.equal([0, 0]);
    await pass("startup");
    await untilStarted(pod);
    await untilReady(pod);
  });

  requiring({ formerTitle: "PodLifecycle restarts a container whose startup probe reaches its failure threshold" }).it(
    "restarts a container whose startup probe reaches its failure threshold",
    async () => {
      const first = `[ ! -e /probes/ran ] || { ${switchProbe("startup", "pass")}; }; touch /probes/ran`;
      const startupProbe = switchedProbe("startup", { failureThreshold: 3 });
      const pod = await node.submit(restartingPod({ volumes, first, container: { startupProbe } }));
      await pod.untilPhase("Running");

      await eventually("the container is restarted", async () => {
        // Before 1.21 the kubelet acts on a failed startup probe only when it next syncs the pod, as after a change.
        if (node.version.is("<1.21")) await pod.resync();
        expect((await pod.containerStatus()).restartCount, "its restarts").to.be.above(0);
      });
      await untilRestarted(pod);
      await untilStarted(pod);
    },
  );

  requiring({ formerTitle: "PodLifecycle runs the startup probe again after a container's restart" }).it(
    "runs the startup probe again after a container's restart",
    async () => {
      const startupProbe = switchedProbe("startup", { ...PATIENT, ...PASSING });
      const pod = await node.run(restartingPod({ volumes, container: { startupProbe } }));
      const { fail, runs, untilRun } = probesOf(pod);
      await untilStarted(pod);
      expect(await runs("startup"), "its runs before the restart").to.be.above(0);
      await fail("startup");
      await restartContainer(pod);

      await untilRun("startup", 2, { when: "after the restart" });
      expect((await pod.containerStatus()).started, "whether it has started").to.equal(false);
    },
  );
});
