import {
  check,
  eventually,
  expect,
  isReady,
  journaled,
  journaledPod,
  requiring,
  sidecar,
  useNode,
  type Pod,
} from "nodeproof";
import { SIDECARS } from "../support/journaled.js";
import { CONFORMANCE } from "../support/labels.js";
import { PATIENT } from "../support/manifests.js";
import { secondsOf } from "../support/units.js";

function readySince(state: Pod | undefined): number {
  return secondsOf(state?.status?.conditions?.find(({ type }) => type === "Ready")?.lastTransitionTime);
}

describe("Probes", () => {
  const node = useNode({ access: "pods" });

  it("makes a pod ready only after successThreshold passes in a row", async () => {
    // It never passes four times in a row.
    const probes = { readiness: { ...PATIENT, results: "++-++-+++-", successThreshold: 3 } };
    const pod = await node.run(journaledPod({ containers: [journaled("main", { probes })] }));
    const ready = await pod.untilReady();
    const ninth = (await pod.journal.until("main readiness probe", 9)).at(["main readiness probe", 9]);

    check("seconds from the ninth run to Ready", readySince(ready) - Math.floor(ninth), (it) => it.to.be.at.least(0));
  });

  it("makes a pod unready only after failureThreshold failures in a row", async () => {
    const probes = { readiness: { failureThreshold: 3, successThreshold: 2 } };
    const pod = await node.run(journaledPod({ containers: [journaled("main", { probes })] }));
    await pod.untilReady();
    // It never fails four times in a row, and the single passes after that keep it unready for a while.
    await pod.journal.switchProbe("main", "readiness", `--+--+---${"+-".repeat(15)}+`);
    const unready = await pod.untilReady(false);
    const seventh = (await pod.journal.until("main readiness probe fails", 7)).at(["main readiness probe fails", 7]);

    check("seconds from the seventh failure to not Ready", readySince(unready) - Math.floor(seventh), (it) =>
      it.to.be.at.least(0),
    );
  });

  it("gives an exec probe the container's variables and working directory, and reports its output", async () => {
    const command = ["sh", "-c", 'echo "$1, $GREETING, $PWD"; exit 1', "probe", "$(GREETING)"];
    const main = journaled("main", {
      env: [{ name: "GREETING", value: "hello" }],
      workingDir: "/tmp",
      readinessProbe: { exec: { command }, periodSeconds: 3, timeoutSeconds: 30 },
    });
    const pod = await node.run(journaledPod({ containers: [main] }));

    expect((await pod.untilEvent("Unhealthy")).message?.trim()).to.equal("Readiness probe failed: hello, hello, /tmp");
  });

  describe("for a sidecar,", () => {
    useNode(SIDECARS);

    requiring(CONFORMANCE).it(
      "keeps the pod unready while its readiness probe fails, and neither restarts nor holds back a container",
      async () => {
        const side = journaled("side", { probes: { readiness: { results: "-" } } });
        const pod = await node.run(journaledPod({ initContainers: [sidecar(side)] }));
        await eventually("the app container is ready", () => expect(pod.history().status("main").ready).to.equal(true));
        await pod.journal.until("side readiness probe fails", 4);
        expect(pod.history().states().some(isReady), "whether the pod was ever ready").to.equal(false);

        await pod.journal.switchProbe("side", "readiness", "+");
        await pod.untilReady();
        await pod.journal.switchProbe("side", "readiness", "-");
        await pod.untilReady(false);
        expect((await pod.journal.read("side")).starts()).to.have.members(["side", "main"]);
      },
    );
  });
});
