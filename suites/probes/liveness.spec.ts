import { check, expect, firstExit, journaled, requiring, useNode, type ProbePlan, type Requirements } from "nodeproof";
import { checkGrace, GRACE_SECONDS } from "../support/grace.js";
import { forEachKind } from "../support/journaled.js";
import { CONFORMANCE, CONFORMANCE_SMOKE } from "../support/labels.js";
import { PORT } from "../support/requests.js";

const TRANSPORTS: [ProbePlan["by"], Requirements][] = [
  ["exec", CONFORMANCE],
  ["HTTP", CONFORMANCE],
  ["gRPC", { versions: ">=1.24", labels: [...CONFORMANCE.labels, "GRPCContainerProbe"] }],
];

describe("Probes", () => {
  const node = useNode({ access: "pods" });

  forEachKind((kind) => {
    for (const [by, requirements] of TRANSPORTS) {
      requiring(by === "HTTP" && !kind.isSidecar ? CONFORMANCE_SMOKE : requirements).it(
        `leaves it alone while its ${by} liveness probe passes, and restarts it after two failures in a row`,
        async () => {
          const probed = journaled("probed", {
            probes: { liveness: { by, results: "++-+--+", failureThreshold: 2 } },
          });
          const pod = await node.submit(kind.pod([probed]));
          const journal = await pod.journal.until("probed starts", 2);

          expect(
            journal.before("probed gets SIGTERM").results("probed", "liveness"),
            "the results before the kill",
          ).to.equal("++-+--");
          await pod.untilContainerRunning("probed", 1);
          expect((await pod.untilEvent("Unhealthy")).message).to.match(/^Liveness probe failed/);
          if (kind.isSidecar) await pod.untilContainerRunning("main");
        },
      );
    }

    requiring(CONFORMANCE).it(
      "leaves it alone while its TCP liveness probe connects, and restarts it once the port is closed",
      async () => {
        const probed = journaled("probed", {
          ports: [{ name: "door", containerPort: PORT }],
          runs: [[{ await: ["probed accepts", 3] }, { say: "closes its port" }, { sh: "kill $server" }], []],
          probes: { liveness: { tcpSocket: { port: "door" } } },
        });
        const pod = await node.submit(kind.pod([probed]));

        (await pod.journal.until("probed starts", 2)).expectOrder("probed closes its port", "probed gets SIGTERM");
        await pod.untilContainerRunning("probed", 1);
      },
    );

    requiring(CONFORMANCE).it("counts each restart for a liveness probe, and never counts down", async () => {
      const pod = await node.submit(kind.pod([journaled("probed", { probes: { liveness: { results: "--+" } } })]));
      await pod.journal.until("probed starts", 3);
      await pod.journal.until("probed liveness probe passes");
      await pod.untilContainerRunning("probed", 2);

      const counts = pod
        .history()
        .statuses("probed")
        .map(({ restartCount }) => restartCount);
      expect(counts, "the restart counts").to.deep.equal(counts.toSorted((a, b) => a - b));
      expect((await pod.journal.read("probed")).count("probed starts"), "its starts").to.equal(3);
    });

    for (const [type, ofPod] of [
      ["liveness", 60],
      ["startup", 1],
    ] as const) {
      const labels = [...CONFORMANCE.labels, "ProbeTerminationGracePeriod"];

      requiring({ versions: ">=1.25", labels }).it(
        `grants it the grace period of its ${type} probe in place of the pod's ${ofPod} s`,
        async () => {
          const probed = journaled("probed", {
            onTerm: "ignore",
            probes: { [type]: { results: "-+", terminationGracePeriodSeconds: GRACE_SECONDS } },
          });
          const pod = await node.submit(kind.pod([probed], { terminationGracePeriodSeconds: ofPod }));
          // Its second instance ignores SIGTERM too.
          node.defer(() => pod.delete(1));
          const journal = await pod.journal.until("probed starts", 2);

          checkGrace(journal.before(["probed starts", 2]).secondsLived("probed", "probed gets SIGTERM"));
        },
      );
    }

    if (kind.isSidecar) return;

    it("grants it the pod's grace period when its liveness probe has none", async () => {
      const probed = journaled("probed", { onTerm: "ignore", probes: { liveness: { results: "-" } } });
      const pod = await node.submit(
        kind.pod([probed], { terminationGracePeriodSeconds: GRACE_SECONDS, restartPolicy: "Never" }),
      );
      await pod.untilPhase("Failed");

      checkGrace((await pod.journal.read("probed")).secondsLived("probed", "probed gets SIGTERM"));
      const { exitCode } = await firstExit(pod, "probed");
      check("its exit code", exitCode, (it) => it.to.equal(137));
    });
  });
});
