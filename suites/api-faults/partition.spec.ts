import {
  consistently,
  eventually,
  expect,
  isReady,
  journaled,
  journaledPod,
  relayApiServer,
  requiring,
  restartingPod,
  uniqueName,
  untilContainersWith,
  useNode,
  writeStaticPod,
  type TestNode,
  type TestPod,
} from "nodeproof";
import { endFromNode } from "../support/from-node.js";
import { KeyObject } from "../support/key-object.js";
import { kubeletPods } from "../support/kubelet-pods.js";
import { untilReadmitted } from "../support/kubelet-restart.js";
import { KEEPS_LAST_INSTANCE } from "../support/last-instance.js";

/** The kubelet looks for containers that belong to no pod every two seconds. */
const TWO_SWEEPS = 4;

async function stepsOnNode(pod: TestPod): Promise<string[]> {
  return (await pod.journal.readFromNode()).steps();
}

function filesOnNode(node: TestNode, pod: TestPod, volume: string): Promise<string> {
  return node.sh('ls "/var/lib/kubelet/pods/$1/volumes/kubernetes.io~$2" || true', pod.uid, volume);
}

describe("APIFaults", () => {
  describe("in a partition,", () => {
    const node = useNode({ labels: ["Disruptive"] });

    requiring(KEEPS_LAST_INSTANCE).it(
      "restarts a container that exits, and afterwards reports that and the end of another pod",
      async () => {
        const relay = await relayApiServer(node);
        const containers = [journaled("main", { runs: [["await tell", { exit: 3 }], []] })];
        const [always, never] = await Promise.all([
          node.run(journaledPod({ containers })),
          node.run(journaledPod({ containers, restartPolicy: "Never" })),
        ]);
        for (const pod of [always, never]) await pod.journal.until("main starts");
        relay.partition();
        for (const pod of [always, never]) await endFromNode(pod, "main");
        await eventually("the container has started again", async () =>
          expect((await always.journal.readFromNode()).starts()).to.have.lengthOf(2),
        );
        expect(await always.containerStatus(), "what the API server knows meanwhile").to.include({ restartCount: 0 });
        relay.heal();

        expect((await always.untilContainerRunning("main", 1)).lastState?.terminated).to.include({ exitCode: 3 });
        await never.untilPhase("Failed");
        expect((await never.containerStatus()).state?.terminated).to.include({ exitCode: 3 });
      },
    );

    it("leaves pods and their Secrets alone through a restart of the kubelet, and starts a new static pod", async () => {
      const relay = await relayApiServer(node);
      const secret = await new KeyObject(node, "Secret").create({ key: "kept through the partition" });
      const volumes = [{ name: "secret", secret: { secretName: secret.name } }];
      const volumeMounts = [{ name: "secret", mountPath: "/secret" }];
      const file = await writeStaticPod(node, restartingPod());
      const pod = await node.run(journaledPod({ volumes, containers: [journaled("main", { volumeMounts })] }));
      const [{ containerID } = {}] = (await file.untilMirrored()).status?.containerStatuses ?? [];
      const folder = String((await node.configz()).staticPodPath);
      await pod.journal.until("main starts");
      relay.partition("reset");
      await node.kubelet.restart();
      const name = uniqueName("late");
      const late = { ...restartingPod({ first: `: ${name}` }), metadata: { name, namespace: node.namespace } };
      await node.writeFile(`${folder}/${name}.json`, JSON.stringify(late));

      const isLeftAlone = async (): Promise<void> => {
        expect(await stepsOnNode(pod)).to.deep.equal(["main starts"]);
        expect(await filesOnNode(node, pod, "secret/secret"), "the files of its Secret").to.equal("key");
      };
      await consistently("the pod is left alone", isLeftAlone, {
        until: () => untilContainersWith(node, name, 1),
        seconds: TWO_SWEEPS,
      });
      relay.heal();
      await untilReadmitted(node);

      await pod.resync();
      await isLeftAlone();
      expect(await pod.containerStatus()).to.include({ restartCount: 0 });
      const running = (await kubeletPods(node, "/runningpods/")).map(({ metadata }) => metadata?.name);
      expect(running, "the pods that run").to.include(`${name}-${node.name}`);
      expect((await file.untilMirrored()).status?.containerStatuses?.[0]).to.include({ containerID });
    });

    for (const [how, mustList] of Object.entries({
      "gets both changes late": false,
      "must list its pods anew": true,
    })) {
      it(`replaces a pod that was deleted and made again under its name, when it then ${how}`, async () => {
        const relay = await relayApiServer(node);
        const metadata = { name: uniqueName("twice") };
        const marker = uniqueName("old");
        const old = await node.run({ ...restartingPod({ first: `: ${marker}` }), metadata });
        relay.partition(mustList ? "reset" : "silence");
        await old.delete(0);
        const pod = await node.submit({ ...journaledPod(), metadata });
        await untilContainersWith(node, marker, 1);
        const expiry = mustList && relay.calls.inject({ method: "watch pods", times: 1, fail: 410 });
        relay.heal();

        await pod.untilReady();
        await untilContainersWith(node, marker, 0);
        await pod.resync();
        if (expiry) expect(expiry.calls, "the watches that had expired").to.have.lengthOf(1);
        expect((await pod.journal.readNow("main")).steps()).to.deep.equal(["main starts"]);
        expect(await pod.containerStatus()).to.deep.include({ restartCount: 0, lastState: {} });
      });
    }

    requiring({ kubelet: { syncFrequency: "3s" } }).it(
      "keeps a ConfigMap's files, and then follows the one that was made in its place",
      async () => {
        const relay = await relayApiServer(node);
        const map = await new KeyObject(node, "ConfigMap").create({ old: "1" });
        const pod = await node.run(restartingPod({ volumes: { map: { configMap: { name: map.name } } } }));
        const files = (): Promise<string> => filesOnNode(node, pod, "configmap/map");
        relay.partition("reset");
        await map.delete();
        await map.create({ new: "2" });
        await consistently("the old file is there", async () => expect(await files()).to.equal("old"), {
          seconds: 2 * node.periods.sync,
        });
        relay.heal();

        await eventually("the new file is there", async () => expect(await files()).to.equal("new"));
      },
    );

    // The node controller writes the pod's Ready condition.
    requiring({ labels: ["Slow"], writesPodStatus: true }).it(
      "runs a pod on while the control plane gives the node up, and then makes both Ready again",
      async () => {
        const relay = await relayApiServer(node);
        const pod = await node.run(journaledPod());
        await pod.untilReady();
        relay.partition();
        await eventually(
          "the control plane has given up the node and its pod",
          async () => {
            expect((await node.condition("Ready")).status, "the node's readiness").to.equal("Unknown");
            expect(isReady(await pod.object()), "the pod's").to.equal(false);
          },
          { within: 120 },
        );
        relay.heal();

        await eventually("the node is Ready", async () =>
          expect((await node.condition("Ready")).status).to.equal("True"),
        );
        await pod.untilReady(true, { within: 120 });
        expect(await stepsOnNode(pod)).to.deep.equal(["main starts"]);
      },
    );
  });
});
