import { AWAIT_IDLE, eventually, expect, isReady, pods, present, requiring, useNode } from "nodeproof";
import { CONFORMANCE } from "../support/labels.js";
import { endOf, startOf } from "../support/starts.js";

/** It exits with 3 the first time, with 0 the second, and then stays. */
const THREE_LIVES = "echo >>/state/runs; case $(wc -l </state/runs) in 1) exit 3;; 2) exit 0;; esac";

const POLICIES = {
  Never: { phase: "Failed", ready: false, restartCount: 0, now: 3 },
  OnFailure: { phase: "Succeeded", ready: false, restartCount: 1, now: 0 },
  Always: { phase: "Running", ready: true, restartCount: 2, now: "running" },
};

describe("Containers", () => {
  const node = useNode({ access: "pods" });

  requiring(CONFORMANCE).it(
    "reports each container's exit code, with the reason Completed or Error, and its times",
    async () => {
      const codes = [0, 1, 137, 255];
      const containers = codes.map((code) => pods.container(`code-${code}`, { script: `sleep 2; exit ${code}` }));
      const pod = await node.submit(pods.idle({ spec: { containers } }));
      await pod.untilPhase("Failed");

      for (const exitCode of codes) {
        const { startedAt = "", finishedAt = "", ...ending } = await endOf(pod, `code-${exitCode}`);
        expect(ending).to.include({ exitCode, reason: exitCode === 0 ? "Completed" : "Error" });
        expect(Date.parse(finishedAt) - Date.parse(startedAt), "the milliseconds that it ran").to.be.within(0, 120_000);
      }
    },
  );

  for (const [restartPolicy, expected] of Object.entries(POLICIES)) {
    requiring(CONFORMANCE).it(
      `gives the phase, state and restart count that fit the exit codes under ${restartPolicy}`,
      async () => {
        const pod = await node.submit(
          pods.idle({ first: THREE_LIVES, volumes: { state: {} }, spec: { restartPolicy } }),
        );

        const settled = async (): Promise<void> => {
          const object = await pod.object();
          const { restartCount, state } = present(object.status?.containerStatuses?.[0], "its status");
          expect({
            phase: object.status?.phase,
            ready: isReady(object),
            restartCount,
            now: state?.running ? "running" : state?.terminated?.exitCode,
          }).to.deep.equal(expected);
        };
        await eventually("the container has settled", settled);
      },
    );
  }

  it("says why a command that does not exist did not start", async () => {
    const pod = await node.submit(pods.script("", { container: { command: ["/no/such/program"] } }));

    // containerd fails at the start, and CRI-O at the creation.
    expect(await startOf(pod)).to.match(/^(StartError|CreateContainerError|RunContainerError): .*\/no\/such\/program/s);
  });

  requiring(CONFORMANCE).it("deletes a pod whose command always fails", async () => {
    const pod = await node.submit(pods.script("exit 1", { spec: { restartPolicy: "Always" } }));
    const restarted = async (): Promise<unknown> => expect((await pod.containerStatus()).restartCount).to.be.above(0);
    await eventually("it has been restarted", restarted);
    await pod.delete();

    await pod.untilGone();
  });

  requiring({ ...CONFORMANCE, versions: ">=1.27" }).it(
    "reports 137 and Error for a container that is killed after its grace period",
    async () => {
      const pod = await node.run(pods.idle({ first: "trap '' TERM", spec: { terminationGracePeriodSeconds: 3 } }));
      const history = pod.history();
      await pod.sh(AWAIT_IDLE);
      await pod.delete();
      await pod.untilGone();

      const ending = await eventually("the last update has the container's end", () =>
        present(history.states().at(-1)?.status?.containerStatuses?.[0]?.state?.terminated, "its termination"),
      );
      expect(ending).to.include({ exitCode: 137, reason: "Error" });
    },
  );
});
