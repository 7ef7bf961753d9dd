import { check, eventually, expect, journaled, journaledPod, requiring, sidecar, uniqueName, useNode } from "nodeproof";
import { endFromNode } from "../support/from-node.js";
import { finishing, SIDECARS } from "../support/journaled.js";
import { finalPhase } from "./final-phase.js";
import { untilReadmitted } from "../support/kubelet-restart.js";
import { RUNTIME } from "../support/labels.js";
import { KEEPS_LAST_INSTANCE } from "../support/last-instance.js";

describe("ContainerLifecycle", () => {
  const node = useNode({ labels: ["Disruptive", ...RUNTIME.labels] });

  for (const [how, interrupt] of [
    ["stopped", () => node.runtime.stop()],
    ["killed", () => node.runtime.kill()],
  ] as const) {
    requiring(KEEPS_LAST_INSTANCE).it(
      `leaves containers running when the runtime is ${how}, and then restarts one that has exited and goes on probing`,
      async () => {
        const probes = { readiness: {}, liveness: {} };
        const containers = [
          journaled("main", { probes }),
          journaled("ending", { runs: [["await tell", { exit: 6 }], []] }),
        ];
        const pod = await node.run(journaledPod({ initContainers: [finishing("init")], containers }));
        await pod.untilReady();
        const [{ containerID }, { podIP }] = [await pod.untilContainerRunning("main"), await pod.status()];
        await interrupt();
        await endFromNode(pod, "ending");
        if (how === "stopped") await node.runtime.start();

        await pod.untilContainerRunning("ending", 1);
        const exit = pod.history().status("ending").lastState?.terminated;
        await pod.untilReady();
        await pod.journal.switchProbe("main", "readiness", "-");
        await pod.untilReady(false);
        expect((await pod.journal.until("main readiness probe fails")).starts()).to.have.members([
          "init",
          "main",
          "ending",
          "ending",
        ]);
        expect([pod.history().status("main").containerID, pod.history().latest().status?.podIP]).to.deep.equal([
          containerID,
          podIP,
        ]);
        check("the code of the exit meanwhile", exit?.exitCode, (it) => it.to.equal(6));
      },
    );
  }

  requiring(SIDECARS).it(
    "keeps a sidecar until the app container has exited when the kubelet is killed during their grace period",
    async () => {
      const main = journaled("main", { onTerm: ["await tell", { exit: 0 }] });
      const pod = await node.run(
        journaledPod({
          initContainers: [sidecar(journaled("side"))],
          containers: [main],
          terminationGracePeriodSeconds: 180,
        }),
      );
      await pod.journal.until("main starts");
      await pod.delete();
      await pod.journal.until("main gets SIGTERM");
      await node.kubelet.kill();
      await untilReadmitted(node);
      const untilEnded = await pod.journal.follow();
      await pod.journal.tell("main");

      (await untilEnded()).expectOrder("main is told", "main exits 0", "side gets SIGTERM");
      expect(await finalPhase(pod)).to.equal("Succeeded");
    },
  );

  requiring({ versions: ">=1.19" }).it(
    "starts a container that was created but not started when the kubelet was killed",
    async () => {
      // The runtime reads a seccomp profile while it creates a container, so a pipe in its place holds it there.
      const folder = uniqueName("held");
      const path = `/var/lib/kubelet/seccomp/${folder}`;
      node.defer(() => node.sh('touch "$1/go"; sleep 0.3; rm -rf "$1"', path));
      const names = ["app", "init"];
      const hold =
        'exec 3>"$1"; touch "$1.held"; until [ -e go ]; do sleep 0.1; done; cp profile "$1.new"; mv "$1.new" "$1"; cat profile >&3';
      await node.sh(
        `mkdir -p "$1"; cd "$1"; echo '{"defaultAction":"SCMP_ACT_ALLOW"}' >profile
      for name in $3; do mkfifo $name; timeout 300 sh -c "$2" hold $name </dev/null >/dev/null 2>&1 & done`,
        path,
        hold,
        names.join(" "),
      );
      const profile = (name: string): object => ({
        securityContext: { seccompProfile: { type: "Localhost", localhostProfile: `${folder}/${name}` } },
      });
      const app = await node.submit(journaledPod({ containers: [journaled("main", profile("app"))] }));
      const init = await node.submit(journaledPod({ initContainers: [{ ...finishing("init"), ...profile("init") }] }));
      await eventually("the runtime is creating both", async () =>
        expect(Number(await node.sh('ls "$1" | grep -c held || true', path))).to.equal(2),
      );
      await node.kubelet.freeze();
      await node.sh('touch "$1/go"', path);
      for (const pod of [app, init]) {
        const containers =
          'ctr --namespace k8s.io containers list --quiet "labels.\\"io.kubernetes.pod.uid\\"==$1" | wc -l';
        await eventually("the container exists beside its sandbox", async () =>
          expect(Number(await node.sh(containers, pod.uid))).to.equal(2),
        );
      }
      await node.kubelet.kill();

      await app.journal.until("main starts");
      const hasRun = (): void => {
        const { state } = init.history().status("init");
        check("whether the init container has run", state?.terminated !== undefined, (it) => it.to.equal(true));
      };
      await eventually("the init container has run", hasRun, { within: 30 });
      expect((await init.journal.until("main starts")).starts()).to.deep.equal(["init", "main"]);
    },
  );
});
