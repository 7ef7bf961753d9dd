import { check, eventually, expect, pods, present, requiring, useNode } from "nodeproof";
import { OWN_CONTAINERS } from "../support/assumptions.js";
import { CONFORMANCE, RUNTIME } from "../support/labels.js";
import { untilLogged } from "../support/logs.js";
import { startOf } from "../support/starts.js";

/** More than the slack on both sides, so that neither time can pass for the other. */
const RUN_SECONDS = 5;
/** The status has whole seconds, and the runtime notes a start only once the process is under way. */
const CLOCK_SLACK = 2;

describe("Containers", () => {
  const node = useNode({ ...RUNTIME, access: "pods" });

  requiring(CONFORMANCE).it(
    "reports each container's exit code, with the reason Completed or Error, and its times",
    async () => {
      const codes = [0, 1, 137, 255];
      const times = `began=$(date +%s); sleep ${RUN_SECONDS}; echo $began $(date +%s) >/dev/termination-log`;
      const containers = codes.map((code) => pods.container(`code-${code}`, { script: `${times}; exit ${code}` }));
      const { status } = await (await node.submit(pods.idle({ spec: { containers } }))).untilPhase("Failed");

      for (const exitCode of codes) {
        const { state } = status?.containerStatuses?.find(({ name }) => name === `code-${exitCode}`) ?? {};
        const { startedAt = "", finishedAt = "", message = "", ...ending } = present(state?.terminated, "its end");
        const [began = NaN, ended = NaN] = message.split(" ").map(Number);
        expect(ending).to.include({ exitCode, reason: exitCode === 0 ? "Completed" : "Error" });
        check("seconds from its own start to startedAt", Date.parse(startedAt) / 1000 - began, (it) =>
          it.to.be.within(-CLOCK_SLACK, CLOCK_SLACK),
        );
        check("seconds from its own end to finishedAt", Date.parse(finishedAt) / 1000 - ended, (it) =>
          it.to.be.within(0, CLOCK_SLACK),
        );
      }
    },
  );

  it("says why a command that does not exist did not start", async () => {
    const pod = await node.submit(pods.script("", { container: { command: ["/no/such/program"] } }));

    // containerd fails at the start, and CRI-O at the creation.
    expect(await startOf(pod)).to.match(/^(StartError|CreateContainerError|RunContainerError): .*\/no\/such\/program/s);
  });

  requiring({ ...CONFORMANCE, ...OWN_CONTAINERS }).it("deletes a pod whose command always fails", async () => {
    const pod = await node.submit(pods.script("exit 1", { spec: { restartPolicy: "Always" } }));
    await pod.until("has been restarted", ({ status }) => Boolean(status?.containerStatuses?.[0]?.restartCount));
    await pod.delete();

    await pod.untilGone();
  });

  requiring({ ...CONFORMANCE, versions: ">=1.27", ...OWN_CONTAINERS }).it(
    "reports 137 and Error for a container that is killed after its grace period",
    async () => {
      const pod = await node.run(
        pods.idle({ first: "trap '' TERM; echo deaf", spec: { terminationGracePeriodSeconds: 3 } }),
      );
      const history = pod.history();
      await untilLogged(pod, "deaf");
      await pod.delete();
      await pod.untilGone();

      const ending = await eventually("the last update has the container's end", () =>
        present(history.states().at(-1)?.status?.containerStatuses?.[0]?.state?.terminated, "its termination"),
      );
      expect(ending).to.include({ exitCode: 137, reason: "Error" });
    },
  );
});
