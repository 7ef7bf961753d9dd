import { eventually, expect, requiring, useNode, WITH_START, type Container } from "nodeproof";
import { awaitWord, journaled, journaledPod, submit, type JournaledPod } from "./journal/index.js";

function untilExited(pod: JournaledPod, name: string): Promise<unknown> {
  return eventually(
    `${name} has exited`,
    () => expect(pod.status(name).state).to.have.property("terminated"),
    WITH_START,
  );
}

describe("ContainerLifecycle", () => {
  const node = useNode({ access: "pods", estimate: 12 });

  for (const [restartPolicy, restarted, phase] of [
    ["Always", ["zero", "one"], "Running"],
    ["OnFailure", ["one"], "Succeeded"],
    ["Never", [], "Failed"],
  ] as const) {
    it(`judges each container by its own exit code under ${restartPolicy}, and the pod by all of them`, async () => {
      const again = restartPolicy === "Always" ? "" : "exit 0";
      const containers = [
        journaled("zero", { runs: ["exit 0", again] }),
        journaled("one", { runs: ["exit 1", again] }),
        journaled("last", { runs: [`${awaitWord("last")}; exit 0`, again] }),
      ];
      const pod = await submit(node, journaledPod({ containers, restartPolicy }));
      for (const name of restarted) await pod.until(`${name} starts`, 2);
      if (restartPolicy !== "Always") for (const name of ["zero", "one"]) await untilExited(pod, name);
      await pod.untilRunning("last");
      expect(pod.latest().status?.phase, "the phase while one container runs").to.equal("Running");
      await pod.tell("last");
      if (restartPolicy === "Always") await pod.untilRunning("last", 1);
      await pod.pod.untilPhase(phase);

      const starts = (await pod.until("last exits")).starts().filter((name) => name !== "last");
      expect(starts).to.have.members(["zero", "one", ...restarted]);
    });
  }

  describe("with a container's own restart policy,", () => {
    useNode({ versions: ">=1.35", labels: ["ContainerRestartRules"] });

    const restartOn = (operator: string, ...values: number[]): Partial<Container> => ({
      restartPolicy: "Never",
      restartPolicyRules: [{ action: "Restart", exitCodes: { operator, values } }],
    });

    requiring({ estimate: 24 }).it(
      "restarts an app or init container for the exit codes that its rules name, and no other",
      async () => {
        const initContainers = [journaled("init", { ...restartOn("In", 42), runs: ["exit 42", "exit 0"] })];
        const containers = [
          journaled("in", { ...restartOn("In", 42, 43), runs: ["exit 43", "exit 1", ""] }),
          journaled("not-in", { ...restartOn("NotIn", 0, 1), runs: ["exit 43", "exit 1", ""] }),
        ];
        const pod = await submit(node, journaledPod({ initContainers, containers, restartPolicy: "Never" }));
        const { status } = await pod.pod.untilPhase("Failed");

        const counts = [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])].map(
          ({ restartCount }) => restartCount,
        );
        expect(counts, "the restarts").to.deep.equal([1, 1, 1]);
      },
    );

    it("restarts a container under its own OnFailure in a pod that never restarts", async () => {
      const containers = [journaled("main", { restartPolicy: "OnFailure", runs: ["exit 1", "exit 0"] })];
      const pod = await submit(node, journaledPod({ containers, restartPolicy: "Never" }));
      await pod.pod.untilPhase("Succeeded");

      expect((await pod.pod.containerStatus()).restartCount, "its restarts").to.equal(1);
    });

    it("fails a pod that always restarts when an init container fails under its own Never", async () => {
      const initContainers = [journaled("init", { restartPolicy: "Never", runs: ["exit 1", "exit 0"] })];
      const pod = await submit(node, journaledPod({ initContainers }));
      await pod.pod.untilPhase("Failed");

      expect((await pod.until("init exits")).starts()).to.deep.equal(["init"]);
    });
  });
});
