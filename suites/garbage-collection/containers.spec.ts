import {
  eventually,
  expect,
  loggingPod,
  OUTLIVE_START,
  pods,
  requiring,
  sidecar,
  useNode,
  type Pod,
  type Requirements,
  type TestPod,
} from "nodeproof";
import { bareId } from "../support/container-id.js";
import { CONFORMANCE, SMOKE } from "../support/labels.js";
import { untilNoneLeft } from "./node-watch.js";

/** The kubelet collects containers as it starts, and then at this fixed period. */
const PERIOD_SECONDS = 60;
const PASSES = { within: 2 * PERIOD_SECONDS + 30 };

/** Logs the number of its run, fails in the first `count` runs, and then idles. */
function failing(count: number): string {
  return `echo >>/runs/$0; run=$(wc -l </runs/$0); echo "run $run"; [ $run -gt ${count} ] || { ${OUTLIVE_START}; exit 1; }
    trap 'exit 0' TERM; sleep 2147483647 & wait`;
}

function crashingPod(failures: number, kinds: { app: string[]; sidecars?: string[] }): Pod {
  const fields = (name: string): object => ({
    command: ["sh", "-c", failing(failures), name],
    volumeMounts: [{ name: "runs", mountPath: "/runs" }],
  });
  return pods.idle({
    volumes: { runs: {} },
    spec: {
      restartPolicy: "Always",
      containers: kinds.app.map((name) => pods.container(name, fields(name))),
      initContainers: kinds.sidecars?.map((name) => sidecar(name, fields(name))),
    },
  });
}

describe("GarbageCollection", () => {
  describe("of containers", () => {
    // A pass counts a container that has yet to start as dead, and would remove the one before it, unless it is too young.
    const node = useNode({
      flags: ["--minimum-container-ttl-duration=15s"],
      ...CONFORMANCE,
    });

    /** The ids of a pod's containers in the runtime, dead or alive. Without a name, its sandboxes are among them. */
    async function instancesOf(pod: TestPod, container?: string): Promise<string[]> {
      const filter = [`labels."io.kubernetes.pod.uid"==${pod.uid}`];
      if (container) filter.push(`labels."io.kubernetes.container.name"==${container}`);
      const ids = await node.sh('ctr --namespace k8s.io containers list --quiet "$1"', filter.join());
      return ids.split("\n").filter(Boolean);
    }

    async function logsOf(pod: TestPod, container: string): Promise<string[]> {
      return (await node.sh('ls "$1"', `/var/log/pods/${pod.namespace}_${pod.name}_${pod.uid}/${container}`)).split(
        "\n",
      );
    }

    /** Returns the ids of the running container and of the one before it. */
    async function untilSettled(pod: TestPod, container: string, restarts: number): Promise<string[]> {
      // The back-offs before three restarts take half a minute.
      const { containerID, lastState } = await pod.untilContainerRunning(container, restarts, { within: 120 });
      return [containerID, lastState?.terminated?.containerID].map(bareId);
    }

    for (const [what, kinds, requirements] of [
      ["each container", { app: ["first", "second"], sidecars: [] }, SMOKE],
      ["a sidecar", { app: ["main"], sidecars: ["sidecar"] }, { versions: ">=1.29" }],
    ] as [string, { app: string[]; sidecars: string[] }, Requirements][]) {
      requiring(requirements).it(
        `keeps the last dead instance of ${what} with its log, and no earlier one`,
        async () => {
          const pod = await node.submit(crashingPod(2, kinds));

          for (const container of [...kinds.sidecars, ...kinds.app]) {
            const lastTwo = await untilSettled(pod, container, 2);
            const isPruned = async (): Promise<void> => {
              expect(await instancesOf(pod, container)).to.have.members(lastTwo);
              expect(await logsOf(pod, container)).to.deep.equal(["1.log", "2.log"]);
            };
            await eventually(`the first instance of ${container} is gone`, isPruned, PASSES);
            expect(await pod.logs(container, { previous: true })).to.equal("run 2\n");
          }
        },
      );
    }

    requiring({ flags: ["--maximum-dead-containers-per-container=2"] }).it(
      "keeps as many dead instances as --maximum-dead-containers-per-container allows",
      async () => {
        const pod = await node.submit(crashingPod(3, { app: ["main"] }));
        await untilSettled(pod, "main", 3);

        const isPruned = async (): Promise<void> => {
          expect(await instancesOf(pod, "main")).to.have.lengthOf(3);
          expect(await logsOf(pod, "main")).to.deep.equal(["1.log", "2.log", "3.log"]);
        };
        await eventually("only the first instance is gone", isPruned, PASSES);
      },
    );

    requiring(SMOKE).it("removes the node's oldest dead containers above --maximum-dead-containers", async () => {
      const older = await node.submit(crashingPod(1, { app: ["main"] }));
      const [running] = await untilSettled(older, "main", 1);
      const newer = await node.submit(crashingPod(1, { app: ["main"] }));
      const both = await untilSettled(newer, "main", 1);
      expect(await instancesOf(older, "main"), "without a limit").to.have.lengthOf(2);
      await node.kubelet.reconfigure({
        flags: ["--maximum-dead-containers=1", "--minimum-container-ttl-duration=0s"],
      });

      const isPruned = async (): Promise<unknown> => expect(await instancesOf(older, "main")).to.deep.equal([running]);
      await eventually("the older one is gone", isPruned, PASSES);
      expect(await instancesOf(newer, "main")).to.have.members(both);
    });

    requiring({ labels: ["Slow"] }).it(
      "removes a deleted pod's containers, sandbox and logs, and keeps a finished pod's",
      async () => {
        const initContainers = [pods.container("init", { script: `${OUTLIVE_START}; echo initialised` })];
        const finished = await node.submit(loggingPod("echo finished", { spec: { initContainers } }));
        const deleted = await node.submit(crashingPod(1, { app: ["main"] }));
        await finished.untilPhase("Succeeded");
        await untilSettled(deleted, "main", 1);
        const remains = async (): Promise<string[]> => {
          const files = await node.sh(
            'ls /var/log/pods /var/log/containers | grep -F "$1" || true',
            `${deleted.name}_`,
          );
          return [...(await instancesOf(deleted)), ...files.split("\n").filter(Boolean)];
        };
        expect(
          await remains(),
          "its sandbox, two containers, their folder of logs and a link to each log",
        ).to.have.lengthOf(6);
        await deleted.delete();

        // Only the periodic pass removes the folder, so that pass has seen the finished pod too.
        await untilNoneLeft(node, "its folder of logs is gone", {
          list: 'find /var/log/pods -maxdepth 1 -name "*_$1"',
          args: [deleted.uid],
          everySeconds: 2,
          ...PASSES,
        });
        await eventually("nothing of it remains", async () => expect(await remains()).to.deep.equal([]), PASSES);
        expect([await finished.logs("init"), await finished.logs()]).to.deep.equal(["initialised\n", "finished\n"]);
        expect(await instancesOf(finished, "main")).to.have.lengthOf(1);
      },
    );
  });
});
