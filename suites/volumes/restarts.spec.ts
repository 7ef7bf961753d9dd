import { check, eventually, expect, pods, promptly, requiring, restartContainer, useNode, type Pod } from "nodeproof";
import { KeyObject } from "../support/key-object.js";
import { runEveryKind } from "./support/every-kind.js";
import { folderOf, mountsOf, untilVolumesReconciled, untilVolumesRemoved } from "./support/on-node.js";
import { FIRST } from "./support/sources.js";

const RESTARTING = { spec: { restartPolicy: "Always" } };

describe("Volumes", () => {
  const node = useNode({ access: "exclusive" });
  const disruptive = requiring({ labels: ["Disruptive"] });

  requiring({ access: "pods" }).it("keep their files and follow edits after a container's restart", async () => {
    const { pod, expectIntact, expectFollowsEdits } = await runEveryKind(node, RESTARTING);
    await restartContainer(pod);

    await expectIntact();
    await expectFollowsEdits();
  });

  disruptive.it("keep their files and follow edits in a new sandbox", async () => {
    const { pod, expectIntact, expectFollowsEdits } = await runEveryKind(node, RESTARTING);
    await pod.loseSandbox();
    await pod.untilRestarted();

    await expectIntact();
    await expectFollowsEdits();
  });

  describe("across a restart of the kubelet", () => {
    useNode({ labels: ["Disruptive"] });

    it("keep their files and mounts, follow edits, and go with their pod", async () => {
      const { pod, expectIntact, expectFollowsEdits } = await runEveryKind(node);
      const [mounts, folder] = [await mountsOf(node, pod), await folderOf(node, pod)];
      await node.kubelet.kill();
      await untilVolumesReconciled(node);

      await expectIntact();
      expect(await mountsOf(node, pod), "the pod's mounts").to.deep.equal(mounts);
      await expectFollowsEdits();
      await pod.delete();
      await pod.untilGone();
      await untilVolumesRemoved(node, pod, folder);
    });

    it("keep their files while their objects are gone, and still go with their pod", async () => {
      const { pod, keys, expectIntact } = await runEveryKind(node);
      const folder = await folderOf(node, pod);
      await keys.delete();
      await node.kubelet.restart();
      await untilVolumesReconciled(node);

      await expectIntact();
      await pod.delete();
      const isStopped = async (): Promise<void> => {
        const state = (await node.api.find<Pod>(pod.path))?.status?.containerStatuses?.[0]?.state;
        expect(state?.running, "its running state").to.equal(undefined);
      };
      // Its grace period is one second. A kubelet that first waits for the volumes gives up after two minutes.
      await promptly("seconds until the deleted pod is stopped", 30, () => eventually("the pod is stopped", isStopped));
      await pod.untilGone();
      await untilVolumesRemoved(node, pod, folder);
    });

    it("keep their files for a pod in its grace period", async () => {
      const { pod, expectIntact } = await runEveryKind(node, {
        first: "trap '' TERM; trap 'exit 0' USR1",
        spec: { terminationGracePeriodSeconds: 600 },
      });
      const folder = await folderOf(node, pod);
      try {
        await pod.delete();
        await expectIntact();
        await node.kubelet.restart();
        await untilVolumesReconciled(node);

        const note = await pod.sh("if [ -e /disk/note ]; then echo kept; else echo lost; fi");
        check("the file in the emptyDir", note, (it) => it.to.equal("kept"));
        await expectIntact();
      } finally {
        await pod.exec(["kill", "-USR1", "1"]);
      }
      await pod.untilGone();
      await untilVolumesRemoved(node, pod, folder);
    });

    it("get the files that it was stopped before it had linked", async () => {
      const { name } = await new KeyObject(node, "Secret").create({ key: FIRST });
      const pod = await node.run(pods.idle({ volumes: { keys: { secret: { secretName: name } } } }));
      const link = `${await folderOf(node, pod)}/volumes/kubernetes.io~secret/keys/key`;
      await node.kubelet.stop();
      // A key's link is the last thing that the kubelet writes, so this is what a crash just before would leave.
      await node.sh('rm "$1"', link);
      await node.kubelet.start();
      await untilVolumesReconciled(node);

      const isLinked = async (): Promise<void> => {
        await pod.resync();
        const state = await node.sh('if [ -e "$1" ]; then echo present; else echo absent; fi', link);
        check("the key's file", state, (it) => it.to.equal("present"));
      };
      await eventually("the volume is complete", isLinked, { within: 15 });
      expect(await pod.sh("cat /keys/key")).to.equal(FIRST);
    });
  });
});
