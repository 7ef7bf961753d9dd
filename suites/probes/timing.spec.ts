import {
  check,
  checkEach,
  eventually,
  expect,
  isReady,
  journaled,
  journaledPod,
  present,
  requiring,
  useNode,
  type ProbePlan,
  type Requirements,
} from "nodeproof";
import { forEachKind } from "../support/journaled.js";
import { CONFORMANCE } from "../support/labels.js";
import { gapsBetween, secondsOf } from "../support/units.js";

type Transport = NonNullable<ProbePlan["by"]>;

const TIMEOUT = 2;

/** It would pass, if it were given the time. */
function slowProbe(by: Transport, timeoutSeconds: number): ProbePlan {
  return { by, timeoutSeconds, first: [{ say: "is slow" }, { sleep: 4 * TIMEOUT }] };
}

/** The median of the gaps between some times, which one late run does not move. */
function usualGap(times: number[]): number | undefined {
  const gaps = gapsBetween(times);
  return gaps.toSorted((a, b) => a - b)[Math.floor(gaps.length / 2)];
}

/** The kubelet ignored the time-out of an exec probe before 1.20. */
const SINCE: Record<Transport, Requirements> = {
  exec: { versions: ">=1.20", labels: [...CONFORMANCE.labels, "ExecProbeTimeout"] },
  HTTP: {},
  gRPC: { versions: ">=1.24", labels: ["GRPCContainerProbe"] },
};

describe("Probes", () => {
  const node = useNode({ access: "pods" });

  forEachKind((kind) => {
    requiring(CONFORMANCE).it("waits out the initial delay of each probe, and is not ready before", async () => {
      const delays = { readiness: 6, liveness: 11 };
      const probes = {
        readiness: { initialDelaySeconds: delays.readiness },
        liveness: { initialDelaySeconds: delays.liveness },
      };
      const pod = await node.run(kind.pod([journaled("probed", { probes })]));
      const started = secondsOf((await pod.untilContainerRunning("probed")).state?.running?.startedAt);
      await pod.untilReady();
      const journal = await pod.journal.until("probed liveness probe");

      // The start is rounded down to a second, and the first run may be a period away.
      checkEach(Object.entries(delays), ([type, delay]) =>
        check(`seconds until the ${type} probe`, journal.at(`probed ${type} probe`) - started, (it) =>
          it.to.be.within(delay, delay + 4),
        ),
      );
      const ready = present(pod.history().states().find(isReady), "a ready state").status?.conditions?.find(
        ({ type }) => type === "Ready",
      );
      check("seconds until Ready", secondsOf(ready?.lastTransitionTime) - started, (it) =>
        it.to.be.at.least(delays.readiness),
      );
    });

    for (const by of kind.isSidecar ? (["exec"] as const) : (["exec", "HTTP", "gRPC"] as const)) {
      requiring(SINCE[by]).it(`keeps it unready while its ${by} readiness probe outlasts the timeout`, async () => {
        const hasty = journaled("hasty", { probes: { readiness: slowProbe(by, TIMEOUT) } });
        const patient = journaled("patient", { port: 8081, probes: { readiness: slowProbe(by, 60) } });
        const pod = await node.run(kind.pod([hasty, patient]));
        await eventually("the same probe passes when it is given the time", () =>
          expect(pod.history().status("patient").ready).to.equal(true),
        );
        const journal = await pod.journal.until("hasty is slow", 4);

        expect(
          pod
            .history()
            .statuses("hasty")
            .some(({ ready }) => ready),
          "whether it was ever ready",
        ).to.equal(false);
        // Its period is shorter than its timeout, so each run begins when the kubelet has given up on the one before.
        check("seconds until a run is given up", usualGap(journal.times("hasty is slow")), (it) =>
          it.to.be.within(TIMEOUT - 0.5, TIMEOUT + 1.7),
        );
        await pod.untilContainerRunning("hasty");
      });
    }

    const formerly = { formerTitle: "PodLifecycle counts an exec probe that outlasts its timeout as failed" };
    const rows: [Transport, Requirements][] = kind.isSidecar
      ? [["exec", SINCE.exec]]
      : [
          ["exec", { ...SINCE.exec, ...formerly }],
          ["HTTP", SINCE.HTTP],
        ];

    for (const [by, requirements] of rows) {
      requiring(requirements).it(`restarts it when its ${by} liveness probe outlasts the timeout`, async () => {
        const pod = await node.submit(
          kind.pod([journaled("probed", { probes: { liveness: slowProbe(by, TIMEOUT) } })]),
        );

        expect((await pod.journal.until("probed starts", 2)).steps(/^probed (starts|gets)/).slice(0, 3)).to.deep.equal([
          "probed starts",
          "probed gets SIGTERM",
          "probed starts",
        ]);
        expect((await pod.untilEvent("Unhealthy")).message).to.match(/^Liveness probe failed/);
      });
    }
  });

  it("runs each probe at its own period", async () => {
    const periods = { liveness: 2, readiness: 3 };
    const probes = { liveness: { periodSeconds: periods.liveness }, readiness: { periodSeconds: periods.readiness } };
    const pod = await node.run(journaledPod({ containers: [journaled("main", { probes })] }));
    await pod.untilReady();
    // Until a container is ready, the kubelet also probes it between the periods.
    const early = (await pod.journal.read("main")).count("main readiness probe");
    const journal = (await pod.journal.until("main readiness probe", early + 4)).after(["main readiness probe", early]);

    checkEach(Object.entries(periods), ([type, period]) =>
      check(`the period of the ${type} probe`, usualGap(journal.times(`main ${type} probe`)), (it) =>
        it.to.be.within(period - 0.4, period + 0.4),
      ),
    );
  });
});
