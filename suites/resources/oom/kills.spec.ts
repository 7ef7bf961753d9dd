import {
  awaitFile,
  check,
  containerCgroup,
  eventually,
  expect,
  fillMemory,
  firstExit,
  podCgroup,
  requiring,
  useNode,
  type Container,
  type Requirements,
  type TestPod,
} from "nodeproof";
import { CGROUPS, CONFORMANCE, RUNTIME } from "../../support/labels.js";
import { MiB } from "../../support/units.js";
import { expectResized, RESIZE } from "../resize/resizing.js";
import { idleContainer, initContainer, podOf, sidecarContainer } from "../sizes.js";

const LIMITED = { requests: { memory: "4Mi" }, limits: { memory: "32Mi" } };
const DD = `${fillMemory(64 * MiB)} of=/dev/null`;

// The runtime can miss the kernel's notice if the container has only just started, or is gone at once.
const EXCEED = `${awaitFile("/tmp/go")}; rm /tmp/go; ${DD}; code=$?`;
const EXCEED_AND_EXIT = `${EXCEED}; sleep 2; exit $code`;

/** The exec may die with the container, so its exit code says nothing. */
async function letExceed(pod: TestPod, container: string): Promise<void> {
  await pod.untilContainerRunning(container);
  await pod.exec(["touch", "/tmp/go"], container);
}

/** Call it last, since a runtime's known bug may excuse the reason. */
function expectOomKilled({ exitCode, reason }: { exitCode?: number; reason?: string } = {}): void {
  expect(exitCode, "its exit code").to.equal(137);
  check("the reason of the OOM kill", reason, (it) => it.to.equal("OOMKilled"));
}

describe("Resources", () => {
  const node = useNode({ access: "pods", labels: [...CGROUPS.labels, ...RUNTIME.labels] });

  requiring(CONFORMANCE).it(
    "fails a pod whose init container exceeds its memory limit, and starts no app container",
    async () => {
      const initContainers = [initContainer("greedy", LIMITED, EXCEED_AND_EXIT)];
      const pod = await node.submit(podOf([idleContainer("app", {})], { initContainers }));
      await letExceed(pod, "greedy");
      await pod.untilPhase("Failed");

      expect((await pod.containerStatus("app")).containerID, "the app container's id").to.equal(undefined);
      expectOomKilled((await pod.containerStatus("greedy")).state?.terminated);
    },
  );

  const restarted: Record<string, [Requirements, containers: Container[], initContainers: Container[]]> = {
    "an app container": [CONFORMANCE, [idleContainer("greedy", LIMITED, EXCEED_AND_EXIT)], []],
    "a sidecar": [
      { versions: ">=1.29", labels: ["SidecarContainers"] },
      [],
      [sidecarContainer("greedy", LIMITED, EXCEED_AND_EXIT)],
    ],
  };
  for (const [kind, [requirements, containers, initContainers]] of Object.entries(restarted)) {
    requiring(requirements).it(
      `restarts ${kind} that exceeds its memory limit, and leaves its neighbour alone`,
      async () => {
        const all = [idleContainer("neighbour", LIMITED), ...containers];
        const pod = await node.run(podOf(all, { initContainers, restartPolicy: "OnFailure" }));
        await letExceed(pod, "greedy");
        await pod.untilRestarted("greedy");

        const { restartCount, state } = await pod.containerStatus("neighbour");
        expect(restartCount, "the neighbour's restarts").to.equal(0);
        expect(state, "its state").to.have.property("running");
        expectOomKilled(await firstExit(pod, "greedy"));
      },
    );
  }

  /** Runs a container whose first process would outlive the child that exceeds the limit. */
  async function exceedInChild(oomKillsAll: boolean): Promise<TestPod> {
    const pod = await node.run(podOf([idleContainer("app", LIMITED, `${EXCEED}; echo "the child ended with $code"`)]));
    expect(await containerCgroup(pod), "its cgroup").to.include({ oomKillsAll });
    await letExceed(pod, "app");
    return pod;
  }

  async function expectOnlyChildKilled(): Promise<void> {
    const pod = await exceedInChild(false);

    await eventually("the child is killed", async () =>
      expect(await pod.logs()).to.include("the child ended with 137"),
    );
    expect(await pod.sh("echo alive"), "the container's answer").to.equal("alive");
  }

  requiring({ needs: { cgroup: 1 } }).it(
    "on cgroup v1 kills only the process that exceeds a container's memory limit",
    expectOnlyChildKilled,
  );

  describe("on cgroup v2", () => {
    useNode({ access: "exclusive", needs: { cgroup: 2 } });

    requiring({ versions: ">=1.28", kubelet: { singleProcessOOMKill: null }, ...CONFORMANCE }).it(
      "kills every process of a container that exceeds its memory limit",
      async () => {
        const pod = await exceedInChild(true);
        await pod.untilPhase("Failed");

        expect((await pod.containerStatus()).state?.terminated).to.include({ exitCode: 137 });
      },
    );

    requiring({ versions: ">=1.28", kubelet: { singleProcessOOMKill: null } }).it(
      "kills a container whose exec exceeds its memory limit, and none that shares its PID namespace",
      async () => {
        const containers = [idleContainer("greedy", LIMITED), idleContainer("neighbour", LIMITED)];
        const pod = await node.run(podOf(containers, { shareProcessNamespace: true }));
        await pod.exec(["sh", "-c", DD], "greedy");

        expect(await firstExit(pod, "greedy")).to.include({ exitCode: 137 });
        expect(await podCgroup(node, pod), "the pod's cgroup").to.include({ oomKillsAll: false });
        expect(await pod.sh("echo alive", "neighbour"), "the neighbour's answer").to.equal("alive");
      },
    );

    requiring({ ...RESIZE, kubelet: { singleProcessOOMKill: null } }).it(
      "kills every process of a container that exceeds a limit which a resize has raised",
      async () => {
        const pod = await node.run(podOf([idleContainer("app", LIMITED)]));
        const raised = { ...LIMITED, limits: { memory: "48Mi" } };
        await pod.resize("app", raised);
        await expectResized(node, pod, "app", raised);
        await pod.exec(["sh", "-c", DD]);

        expect(await firstExit(pod, "app")).to.include({ exitCode: 137 });
      },
    );

    requiring({ versions: ">=1.32", kubelet: { singleProcessOOMKill: true }, ...CONFORMANCE }).it(
      "kills only the process that exceeds the limit under singleProcessOOMKill",
      expectOnlyChildKilled,
    );

    // The first process outlives the kill here, so the runtime cannot miss it.
    requiring({ versions: ">=1.32", kubelet: { singleProcessOOMKill: true } }).it(
      "reports a container as OOMKilled that exits after one process was killed under singleProcessOOMKill",
      async () => {
        const pod = await node.run(podOf([idleContainer("app", LIMITED, EXCEED_AND_EXIT)]));
        await letExceed(pod, "app");

        expectOomKilled(await firstExit(pod, "app"));
      },
    );
  });
});
