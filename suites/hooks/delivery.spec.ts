import {
  check,
  expect,
  journaled,
  journaledPod,
  present,
  requiring,
  useNode,
  type Actions,
  type Container,
} from "nodeproof";
import { forEachKind } from "../support/journaled.js";
import { CONFORMANCE, CONFORMANCE_SMOKE } from "../support/labels.js";
import { headerValues, PORT } from "../support/requests.js";

type HttpGet = NonNullable<NonNullable<Container["livenessProbe"]>["httpGet"]>;

/** It listens before the next container starts, is slow to answer a preStop hook, and outlives the hooked container. */
function server(onTerm: Actions = [{ await: "hooked exits" }, { exit: 0 }]): Container {
  return journaled("server", {
    routes: { "/started": [], "/stopping": [{ sleep: 1 }, { say: "answers" }] },
    onTerm,
  });
}

function hooked(fields: Partial<HttpGet>, root = "/"): Container {
  const hook = (path: string): object => ({ httpGet: { port: "web", path: root + path, ...fields } });
  return journaled("hooked", {
    ports: [{ name: "web", containerPort: PORT }],
    lifecycle: { postStart: hook("started?a=1"), preStop: hook("stopping") },
  });
}

describe("Hooks", () => {
  const node = useNode({ access: "pods" });

  forEachKind((kind) => {
    const quick = kind.isSidecar ? CONFORMANCE : CONFORMANCE_SMOKE;

    requiring(quick).it("runs exec hooks inside it, and sends SIGTERM once preStop has ended", async () => {
      const container = journaled("hooked", {
        env: [{ name: "GREETING", value: "good-morning" }],
        workingDir: "/tmp",
        postStart: { sh: "say postStart sees $GREETING in $PWD" },
        preStop: [{ say: "preStop begins" }, { sleep: 1 }, { say: "preStop ends" }],
      });
      const journal = await (await node.run(kind.pod([container]))).journal.throughDeletion();

      expect(journal.stepsOf("hooked")).to.deep.equal([
        "starts",
        "postStart sees good-morning in /tmp",
        "preStop begins",
        "preStop ends",
        "gets SIGTERM",
        "exits 0",
      ]);
    });

    requiring(quick).it("sends HTTP hooks to a named port, and SIGTERM once preStop is answered", async () => {
      // Before 1.26 the kubelet puts a slash of its own before the path.
      const pod = await node.run(kind.pod([server(), hooked({}, "")]));
      expect(
        (await pod.journal.until("server gets /started?a=1")).count("server gets /stopping"),
        "early requests",
      ).to.equal(0);

      (await pod.journal.throughDeletion()).expectOrder(
        "server gets /stopping",
        "server answers",
        "hooked gets SIGTERM",
      );
    });

    requiring(CONFORMANCE).it(
      "opens HTTPS hooks with TLS, and falls back to HTTP with their headers but no credentials",
      async () => {
        const httpHeaders = [
          { name: "X-Reason", value: "a hook" },
          { name: "Authorization", value: "Bearer none" },
        ];
        const pod = await node.run(kind.pod([server(), hooked({ scheme: "HTTPS", httpHeaders }, "")]));
        const journal = await pod.journal.throughDeletion();

        const greeting = "server is greeted with TLS";
        expect(journal.count("server gets /started?a=1"), "the requests of postStart").to.equal(1);
        check("whether a hook tried TLS", journal.count(greeting) > 0, (it) => it.to.equal(true));
        journal.expectOrder(
          greeting,
          "server gets /started?a=1",
          [greeting, 2],
          "server gets /stopping",
          "hooked gets SIGTERM",
        );
        for (const request of journal.steps(/^server gets \//)) {
          expect(headerValues(request, "X-Reason"), "X-Reason").to.deep.equal(["a hook"]);
          expect(headerValues(request, "Authorization"), "Authorization").to.deep.equal([]);
        }
      },
    );

    // The kubelet sleeps in the same way for each kind.
    if (kind.isSidecar) return;

    requiring({ versions: ">=1.29", gates: ["PodLifecycleSleepAction"] }).it(
      "sleeps in postStart before the next container starts, and in preStop before SIGTERM",
      async () => {
        const sleep = { sleep: { seconds: 5 } };
        const container = journaled("hooked", { lifecycle: { postStart: sleep, preStop: sleep } });
        const pod = await node.run(
          kind.pod([container], { containers: [journaled("main")], terminationGracePeriodSeconds: 60 }),
        );
        const journal = await pod.journal.throughDeletion();

        // The first of these also holds the time that the runtime takes to start a container.
        check("seconds until the next start", journal.seconds("hooked starts", "main starts"), (it) =>
          it.to.be.within(4.5, 9),
        );
        check("seconds until SIGTERM", journal.seconds("main gets SIGTERM", "hooked gets SIGTERM"), (it) =>
          it.to.be.within(4, 6.5),
        );
      },
    );
  });

  requiring({ versions: ">=1.32", gates: ["PodLifecycleSleepActionAllowZero"] }).it(
    "takes a sleep of zero seconds as a hook that does nothing",
    async () => {
      const sleep = { sleep: { seconds: 0 } };
      const containers = [journaled("hooked", { lifecycle: { postStart: sleep, preStop: sleep } }), journaled("main")];
      const journal = await (
        await node.run(journaledPod({ containers, terminationGracePeriodSeconds: 60 }))
      ).journal.throughDeletion();

      expect(journal.stepsOf("hooked")).to.deep.equal(["starts", "gets SIGTERM", "exits 0"]);
      check("seconds until SIGTERM", journal.seconds("main gets SIGTERM", "hooked gets SIGTERM"), (it) =>
        it.to.be.within(-1.5, 1.5),
      );
    },
  );

  it("sends HTTP hooks to the host that they name", async () => {
    const target = await node.run(journaledPod({ containers: [server({ exit: 0 })] }));
    const host = present((await target.status()).podIP, "the server's address");
    // From 1.34 the baseline Pod Security level forbids the field.
    const pod = await node.run(journaledPod({ containers: [hooked({ host }, "")] }), { restricted: false });
    await target.journal.until("server gets /started?a=1");
    await pod.delete();

    await target.journal.until("server gets /stopping");
  });
});
