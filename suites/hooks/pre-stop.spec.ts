import {
  check,
  eventually,
  expect,
  firstExit,
  isReady,
  journaled,
  journaledPod,
  requiring,
  sidecar,
  useNode,
  type Actions,
  type Container,
} from "nodeproof";
import { forEachKind, SIDECARS } from "../support/journaled.js";
import { CONFORMANCE, SMOKE } from "../support/labels.js";
import { PORT } from "../support/requests.js";

describe("Hooks", () => {
  const node = useNode({ access: "pods" });

  forEachKind((kind) => {
    for (const [type, versions] of [
      ["liveness", undefined],
      ["startup", ">=1.21"],
    ] as const) {
      // Before 1.21 the kubelet acts on a failed startup probe only at the pod's next periodic sync.
      requiring({ ...CONFORMANCE, versions }).it(`runs preStop before its ${type} probe has it killed`, async () => {
        // Nothing listens on the port.
        const failing = { tcpSocket: { port: PORT }, periodSeconds: 1, failureThreshold: 1 };
        const hooked = journaled("hooked", { preStop: { say: "preStop runs" }, [`${type}Probe`]: failing });
        const pod = await node.submit(kind.pod([hooked], { restartPolicy: "Never" }));
        const journal = await pod.journal.until("hooked exits");

        expect(journal.stepsOf("hooked").slice(0, 4)).to.deep.equal([
          "starts",
          "preStop runs",
          "gets SIGTERM",
          "exits 0",
        ]);
        await pod.untilEvent("Unhealthy", new RegExp(`^${type} probe failed`, "i"));
      });
    }

    requiring({ ...CONFORMANCE, versions: ">=1.21" }).it(
      "lets readiness turn false during preStop, and does not act on liveness",
      async () => {
        const hooked = journaled("hooked", {
          preStop: [
            { switch: "readiness", results: "-" },
            { switch: "liveness", results: "-" },
            { say: "preStop begins" },
            "await tell",
            { say: "preStop ends" },
          ],
          probes: { readiness: {}, liveness: {} },
        });
        const pod = await node.run(kind.pod([hooked], { terminationGracePeriodSeconds: 120 }));
        await pod.untilReady();
        await pod.journal.until("hooked liveness probe passes");
        const untilEnded = await pod.journal.follow();
        await pod.delete();
        await pod.journal.until("hooked preStop begins");
        try {
          const isProbed = async (): Promise<void> =>
            check(
              "the failures of the readiness probe during preStop",
              (await pod.journal.read("hooked")).count("hooked readiness probe fails"),
              (it) => it.to.be.at.least(4),
            );
          await eventually("readiness is still probed", isProbed);
          await eventually("the container is not ready", () =>
            expect([pod.history().status("hooked").ready, isReady(pod.history().latest())]).to.deep.equal([
              false,
              false,
            ]),
          );
        } finally {
          await pod.journal.tell("hooked");
        }
        const journal = await untilEnded();

        expect(journal.steps(/^hooked (starts|preStop|gets)/)).to.deep.equal([
          "hooked starts",
          "hooked preStop begins",
          "hooked preStop ends",
          "hooked gets SIGTERM",
        ]);
        // One run may be under way. The probe of a sidecar goes on, with no effect.
        if (!kind.isSidecar)
          expect(journal.count("hooked liveness probe fails"), "the liveness probe's runs").to.be.at.most(1);
      },
    );
  });

  requiring(SMOKE).it("reports a failed preStop hook, and still sends SIGTERM", async () => {
    const pod = await node.run(
      journaledPod({ containers: [journaled("main", { preStop: [{ say: "preStop fails" }, { exit: 1 }] })] }),
    );
    const journal = await pod.journal.throughDeletion();

    expect(journal.stepsOf("main")).to.deep.equal(["starts", "preStop fails", "gets SIGTERM", "exits 0"]);
    await pod.untilEvent("FailedPreStopHook");
  });

  it("runs no preStop hook for a container that has exited", async () => {
    // An exec could not run in it anyway, so the hooks call a server that outlives them.
    const calling = (name: string, actions: Actions): Container =>
      journaled(name, { runs: [actions], lifecycle: { preStop: { httpGet: { port: PORT, path: name } } } });
    const server = journaled("server", {
      routes: { "/done": [], "/idle": [] },
      // The kubelet stops all containers at once, so the other hook is due when this one is.
      onTerm: [{ await: "idle exits" }, { sleep: 1 }, { exit: 0 }],
    });
    const pod = await node.submit(
      journaledPod({ containers: [server, calling("done", { exit: 0 }), calling("idle", [])], restartPolicy: "Never" }),
    );
    await pod.untilContainerRunning("idle");
    await firstExit(pod, "done");
    const journal = await pod.journal.throughDeletion();

    expect([journal.count("server gets /done"), journal.count("server gets /idle")], "their hooks").to.deep.equal([
      0, 1,
    ]);
  });

  describe("with several sidecars", () => {
    useNode(SIDECARS);

    requiring(CONFORMANCE).it(
      "starts all preStop hooks together, and still stops the containers in order",
      async () => {
        const names = ["one", "two", "main"];
        // Hooks that ran one after the other would wait here until the grace period ends.
        const preStop = [
          { say: "preStop begins" },
          ...names.map((name) => ({ await: `${name} preStop begins` })),
          { say: "preStop ends" },
        ];
        const hooked = (name: string): Container => journaled(name, { preStop, onTerm: [{ sleep: 1 }, { exit: 0 }] });
        const initContainers = [sidecar(hooked("one")), sidecar(hooked("two"))];
        const journal = await (
          await node.run(
            journaledPod({ initContainers, containers: [hooked("main")], terminationGracePeriodSeconds: 40 }),
          )
        ).journal.throughDeletion();

        for (const name of names) journal.expectOrder(`${name} preStop ends`, `${name} gets SIGTERM`);
        journal.expectOrder("main exits 0", "two gets SIGTERM", "two exits 0", "one gets SIGTERM");
      },
    );
  });
});
