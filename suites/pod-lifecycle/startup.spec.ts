import { eventually, expect, pods, requiring, useNode, type TestPod } from "nodeproof";
import { WITH_START } from "../support/deadlines.js";
import { restartContainer, restartingPod, sidecar, untilReady, untilRestarted } from "../support/workloads.js";
import { PATIENT, switchedProbes } from "./probe.js";

describe("PodLifecycle", () => {
  const node = useNode({ versions: ">=1.18", estimate: 9 });

  function untilStarted(pod: TestPod): Promise<unknown> {
    return eventually("the container has started", async () =>
      expect((await pod.containerStatus()).started).to.equal(true),
    );
  }

  it("runs no other probe, and is neither started nor ready, until the startup probe passes", async () => {
    const { volumes, probe, pass, runs, untilRun } = await switchedProbes(node);
    await Promise.all([pass("liveness"), pass("readiness")]);
    const container = {
      startupProbe: probe("startup", PATIENT),
      livenessProbe: probe("liveness"),
      readinessProbe: probe("readiness"),
    };
    const pod = await node.run(pods.idle({ volumes, container }));
    await untilRun("startup", 3);

    expect(await pod.containerStatus()).to.include({ started: false, ready: false });
    expect([await runs("liveness"), await runs("readiness")], "the runs of the others").to.deep.equal([0, 0]);
    await pass("startup");
    await untilStarted(pod);
    await untilReady(pod);
  });

  it("stops the startup probe once it has passed", async () => {
    const { volumes, probe, pass, runs, untilRun } = await switchedProbes(node);
    await Promise.all([pass("startup"), pass("readiness")]);
    await untilReady(
      await node.run(
        pods.idle({ volumes, container: { startupProbe: probe("startup"), readinessProbe: probe("readiness") } }),
      ),
    );
    const before = await runs("startup");
    expect(before, "its runs").to.be.above(0);
    await untilRun("readiness", 3);

    expect((await runs("startup")) - before, "its further runs").to.equal(0);
  });

  // Before 1.21 the kubelet acts on a failed startup probe only at the pod's next periodic sync.
  const frequentSync = { byVersion: [{ versions: "<1.21", kubelet: { syncFrequency: "3s" } }] };

  requiring(frequentSync).it("restarts a container whose startup probe reaches its failure threshold", async () => {
    const { volumes, probe, pass } = await switchedProbes(node);
    const first = "[ ! -e /probes/ran ] || touch /probes/startup.passes; touch /probes/ran";
    const pod = await node.submit(
      restartingPod({ volumes, first, container: { startupProbe: probe("startup", { failureThreshold: 3 }) } }),
    );
    await pod.untilPhase("Running");

    await untilRestarted(pod);
    await pass("startup");
    await untilStarted(pod);
  });

  requiring({ estimate: 12 }).it("runs the startup probe again after a container's restart", async () => {
    const { volumes, probe, pass, fail, runs, untilRun } = await switchedProbes(node);
    await pass("startup");
    const pod = await node.run(restartingPod({ volumes, container: { startupProbe: probe("startup", PATIENT) } }));
    await untilStarted(pod);
    expect(await runs("startup"), "its runs before the restart").to.be.above(0);
    await fail("startup");
    await restartContainer(pod);

    await untilRun("startup", 2, { when: "after the restart" });
    expect((await pod.containerStatus()).started, "whether it has started").to.equal(false);
  });

  requiring({ versions: ">=1.29" }).it(
    "starts the main container only after a sidecar's startup probe passes",
    async () => {
      const { volumes, probe, pass, untilRun } = await switchedProbes(node);
      const side = sidecar("side", {
        startupProbe: probe("startup", PATIENT),
        volumeMounts: [{ name: "probes", mountPath: "/probes" }],
      });
      const pod = await node.submit(pods.idle({ volumes, spec: { initContainers: [side] } }));
      await untilRun("startup", 3, WITH_START);

      expect((await pod.containerStatus()).state, "the main container's state").to.have.property("waiting");
      await pass("startup");
      await pod.untilRunning();
    },
  );
});
