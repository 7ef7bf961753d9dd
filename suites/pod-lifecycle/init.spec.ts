import {
  awaitFile,
  check,
  endContainer,
  eventually,
  expect,
  firstExit,
  followLog,
  pods,
  requiring,
  restartContainer,
  restartingPod,
  sidecar,
  untilRestarted,
  useNode,
  type Container,
  type TestPod,
} from "nodeproof";

const volumeMounts = [{ name: "log", mountPath: "/log" }];

function step(name: string, script = ""): Container {
  return pods.container(name, { script: `echo ${name} >>/log/steps; ${script}`, volumeMounts });
}

describe("PodLifecycle", () => {
  const node = useNode({ access: "pods" });
  const logsItself = { volumes: { log: {} }, first: "echo main >>/log/steps" };

  function untilSteps(pod: TestPod, steps: string): Promise<unknown> {
    const logged = async (): Promise<unknown> => expect(await pod.sh("xargs </log/steps")).to.equal(steps);
    return eventually(`the steps were "${steps}"`, logged, { within: 10 });
  }

  requiring({ labels: ["NodeConformance"] }).it(
    "runs init containers one at a time and in order, before the others",
    async () => {
      const initContainers = [step("first", "sleep 1; echo done >>/log/steps"), step("second")];

      await untilSteps(
        await node.run(pods.idle({ ...logsItself, spec: { initContainers } })),
        "first done second main",
      );
    },
  );

  requiring({ labels: ["NodeConformance"] }).it(
    "fails a pod that may not restart when an init container fails, and starts nothing after it",
    async () => {
      const initContainers = [step("failing", "exit 3"), step("later")];
      const pod = await node.submit(pods.idle({ ...logsItself, spec: { initContainers } }));
      await pod.untilPhase("Failed");

      expect(await pod.containerStatus("failing")).to.have.nested.property("state.terminated.exitCode", 3);
      for (const name of ["later", "main"])
        expect((await pod.containerStatus(name)).containerID, name).to.equal(undefined);
    },
  );

  requiring({ labels: ["NodeConformance"] }).it(
    "repeats only the init container that failed, in a pod that restarts",
    async () => {
      const initContainers = [step("first"), step("flaky", "[ $(grep -c flaky /log/steps) = 2 ]")];

      await untilSteps(
        await node.run(restartingPod({ ...logsItself, spec: { initContainers } })),
        "first flaky flaky main",
      );
    },
  );

  requiring({ labels: ["NodeConformance"] }).it(
    "does not run init containers again when a container restarts",
    async () => {
      const pod = await node.run(restartingPod({ ...logsItself, spec: { initContainers: [step("init")] } }));
      await restartContainer(pod);

      await untilSteps(pod, "init main main");
    },
  );

  requiring({ access: "exclusive", labels: ["Disruptive"] }).it(
    "does not run init containers again when the kubelet restarts",
    async () => {
      const pod = await node.run(restartingPod({ ...logsItself, spec: { initContainers: [step("init")] } }));
      await node.kubelet.restart();
      await restartContainer(pod);

      await untilSteps(pod, "init main main");
    },
  );

  requiring({ access: "exclusive", labels: ["Disruptive"] }).it(
    "goes on with the next init container after a restart of the kubelet",
    async () => {
      const path = await node.scratchFolder();
      const initContainers = [step("first", awaitFile("/log/go")), step("second")];
      const pod = await node.submit(
        pods.idle({ ...logsItself, volumes: { log: { hostPath: { path } } }, spec: { initContainers } }),
      );
      await eventually("the first runs", async () =>
        expect((await pod.containerStatus("first")).state).to.have.property("running"),
      );
      await node.kubelet.stop();
      await node.sh('touch "$1/go"', path);
      await node.kubelet.start();
      await pod.untilRunning();

      await untilSteps(pod, "first second main");
    },
  );

  describe("with a sidecar", () => {
    useNode({ versions: ">=1.29", labels: ["SidecarContainers"] });

    requiring({ labels: ["NodeConformance"] }).it("finishes a pod when its main container is done", async () => {
      const pod = await node.submit(pods.script("true", { spec: { initContainers: [sidecar("side")] } }));
      await pod.untilPhase("Succeeded");

      await eventually("the sidecar has stopped", async () =>
        expect((await pod.containerStatus("side")).state).to.have.property("terminated"),
      );
    });

    requiring({ labels: ["NodeConformance"] }).it(
      "restarts the sidecar alone, even in a pod that may not restart",
      async () => {
        const pod = await node.run(pods.idle({ spec: { initContainers: [sidecar("side")] } }));
        await restartContainer(pod, "side");

        expect(await pod.containerStatus()).to.include({ restartCount: 0, started: true });
      },
    );

    requiring({ access: "exclusive", labels: ["Disruptive"] }).it(
      "restarts a main container that exits after a restart of the kubelet",
      async () => {
        const startupProbe = { exec: { command: ["true"] }, periodSeconds: 1, timeoutSeconds: 30 };
        const runWith = (side: Container): Promise<TestPod> =>
          node.run(restartingPod({ spec: { initContainers: [side] } }));
        const [control, pod] = await Promise.all([
          runWith(sidecar("side")),
          runWith(sidecar("side", { startupProbe })),
        ]);
        await node.kubelet.restart();
        await restartContainer(control);
        await endContainer(pod);
        await firstExit(pod, "main");

        await eventually("the container is restarted", async () => {
          const { restartCount } = await pod.containerStatus();
          check("the restarts beside a sidecar with a startup probe", restartCount, (it) => it.to.be.above(0));
        });
        await untilRestarted(pod);
      },
    );

    requiring({ labels: ["NodeConformance"] }).it(
      "stops sidecars after the main container, in reverse order",
      async () => {
        // Stopped all at once, they would end in the opposite order. Each logs who has stopped so far.
        const onTerm = (name: string, seconds: number): string => `
        trap 'sleep ${seconds}; echo ${name} >>/log/stops; xargs </log/stops; exit 0' TERM
        echo >>/log/traps; sleep 600 & wait`;
        const initContainers = ["one", "two"].map((name, index) =>
          sidecar(name, { script: `echo started; ${onTerm(name, 2 * index)}`, volumeMounts }),
        );
        const spec = { initContainers, terminationGracePeriodSeconds: 60 };
        const pod = await node.run(pods.script(onTerm("main", 4), { volumes: { log: {} }, spec }));
        await eventually("all listen", async () => expect(Number(await pod.sh("cat /log/traps | wc -l"))).to.equal(3));
        const log = await followLog(pod, "one");
        await pod.delete();
        await pod.untilGone();

        expect((await log.untilEnded()).slice(0, 2)).to.deep.equal(["started", "main two one"]);
      },
    );
  });
});
