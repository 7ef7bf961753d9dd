import {
  check,
  eventually,
  expect,
  journaled,
  journaledPod,
  requiring,
  statusIn,
  useNode,
  type TestPod,
} from "nodeproof";
import { PATIENT } from "../support/manifests.js";

function untilStarted(pod: TestPod): Promise<unknown> {
  return pod.until("has started", (now) => statusIn(now, pod.firstContainer)?.started === true);
}

describe("Probes", () => {
  const node = useNode({ access: "pods", versions: ">=1.18", labels: ["StartupProbe"] });

  requiring({
    formerTitle: "PodLifecycle runs no other probe, and is neither started nor ready, until the startup probe passes",
  }).it("runs no other probe, and is neither started nor ready, until the startup probe passes", async () => {
    const probes = { startup: { ...PATIENT, results: "-" }, liveness: {}, readiness: {} };
    const pod = await node.run(journaledPod({ containers: [journaled("main", { probes })] }));
    const early = await pod.journal.until("main startup probe fails", 3);

    expect(await pod.containerStatus()).to.include({ started: false, ready: false });
    expect(early.steps(/ (liveness|readiness) probe /), "the runs of the others").to.deep.equal([]);
    await pod.journal.switchProbe("main", "startup", "+");
    await untilStarted(pod);
    await pod.untilReady();

    const ready = await pod.journal.read("main");
    const later = await pod.journal.until("main liveness probe", ready.count("main liveness probe") + 3);
    expect(later.count("main startup probe") - ready.count("main startup probe"), "its runs once ready").to.equal(0);
  });

  requiring({ formerTitle: "PodLifecycle restarts a container whose startup probe reaches its failure threshold" }).it(
    "restarts a container whose startup probe reaches its failure threshold",
    async () => {
      const probes = { startup: { results: "---+", failureThreshold: 3 } };
      const pod = await node.submit(journaledPod({ containers: [journaled("main", { probes })] }));
      await pod.journal.until("main startup probe fails", 3);
      await eventually("the container is restarted", async () => {
        // Before 1.21 the kubelet acts on a failed startup probe only when it next syncs the pod.
        if (node.version.is("<1.21")) await pod.resync();
        expect(pod.history().status("main").restartCount, "its restarts").to.be.above(0);
      });

      const first = (await pod.journal.until("main starts", 2)).before("main gets SIGTERM");
      expect(first.results("main", "startup"), "the results before the kill").to.equal("---");
      await untilStarted(pod);
    },
  );

  requiring({ formerTitle: "PodLifecycle runs the startup probe again after a container's restart" }).it(
    "runs the startup probe again after a container's restart",
    async () => {
      const main = journaled("main", {
        runs: [["await tell", { exit: 0 }], []],
        probes: { startup: { ...PATIENT, results: "+-" } },
      });
      const pod = await node.run(journaledPod({ containers: [main] }));
      await pod.journal.until("main startup probe passes");
      await untilStarted(pod);
      await pod.journal.tell("main");
      await pod.untilRestarted();
      await pod.journal.until("main starts", 2);

      await eventually("the second instance is probed", async () => {
        const runs = (await pod.journal.read("main")).after(["main starts", 2]).count("main startup probe");
        check("the runs of the startup probe after the restart", runs, (it) => it.to.be.at.least(2));
      });
      expect((await pod.containerStatus()).started, "whether it has started").to.equal(false);
    },
  );
});
