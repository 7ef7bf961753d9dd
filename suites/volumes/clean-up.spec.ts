import { awaitFile, expect, pods, requiring, useNode } from "nodeproof";
import { CONFORMANCE } from "../support/labels.js";
import { untilLogged } from "../support/logs.js";
import { runEveryKind } from "./support/every-kind.js";
import { folderOf, mountsOf, untilFolderRemoved, untilVolumesRemoved } from "./support/on-node.js";
import { FIRST, keyVolumes, MEMORY } from "./support/sources.js";

const DELETIONS = [
  ["deleted", undefined],
  ["force-deleted", 0],
] as const;

describe("Volumes", () => {
  const node = useNode({ access: "host" });

  for (const [phase, exitCode] of Object.entries({ Succeeded: 0, Failed: 1 })) {
    requiring(CONFORMANCE).it(`in memory are removed once their pod has ${phase}`, async () => {
      const keys = keyVolumes(node);
      await keys.create({ key: FIRST });
      const script = `echo >/memory/file; ${awaitFile("/tmp/end")}; exit ${exitCode}`;
      const pod = await node.run(pods.script(script, { volumes: { memory: MEMORY, ...keys.volumes } }));
      const folder = await folderOf(node, pod);
      expect(await mountsOf(node, pod), "its mounts").to.include(`${folder}/volumes/kubernetes.io~empty-dir/memory`);
      await pod.exec(["touch", "/tmp/end"]);
      await pod.untilPhase(exitCode === 0 ? "Succeeded" : "Failed");

      await untilVolumesRemoved(node, pod, folder);
    });
  }

  requiring({ access: "pods" }).it(
    "keep their files for a deleted pod's preStop hook and SIGTERM handler",
    async () => {
      const keys = keyVolumes(node);
      await keys.create({ key: FIRST });
      const files = ["/disk", "/memory", ...keys.folders].map((folder) => `${folder}/key`);
      // Each waits first for twenty passes of the kubelet's volume loops, in which it could wrongly unmount.
      const read = (who: string): string => `sleep 2; echo "${who}: $(cat ${files.join(" ")})" >>/tmp/read`;
      const pod = await node.run(
        pods.idle({
          volumes: { disk: {}, memory: MEMORY, ...keys.volumes },
          first: `printf ${FIRST} | tee /disk/key >/memory/key
          report() { ${read("handler")}; cat /tmp/read; ${awaitFile("/tmp/end")}; exit; }; trap report TERM; echo trapped`,
          container: { lifecycle: { preStop: { exec: { command: ["sh", "-c", read("hook")] } } } },
          spec: { terminationGracePeriodSeconds: 120 },
        }),
      );
      await untilLogged(pod, "trapped");
      await pod.delete();
      const log = await untilLogged(pod, "handler:");
      await pod.exec(["touch", "/tmp/end"]);

      const all = FIRST.repeat(files.length);
      expect(log.split("\n")).to.include.members([`hook: ${all}`, `handler: ${all}`]);
    },
  );

  for (const [how, gracePeriod] of DELETIONS) {
    it(`leave nothing on the node when their pod is ${how}`, async () => {
      const { pod } = await runEveryKind(node);
      const folder = await folderOf(node, pod);
      await pod.delete(gracePeriod);

      await untilVolumesRemoved(node, pod, folder);
      await untilFolderRemoved(node, folder);
    });

    const disruptive = requiring({ access: "exclusive", labels: ["Disruptive"] });
    disruptive.it(
      `leave nothing on the node when their pod and objects are ${how} while the kubelet is down`,
      async () => {
        const { pod, keys } = await runEveryKind(node);
        const folder = await folderOf(node, pod);
        await node.kubelet.stop();
        await pod.delete(gracePeriod);
        await keys.delete();
        await node.kubelet.start();

        await untilVolumesRemoved(node, pod, folder);
        await untilFolderRemoved(node, folder);
        await pod.untilGone();
      },
    );
  }
});
