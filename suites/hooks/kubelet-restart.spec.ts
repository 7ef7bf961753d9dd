import { awaitFile, eventually, expect, pods, requiring, useNode } from "nodeproof";

describe("Hooks", () => {
  const node = useNode({ labels: ["Disruptive"] });

  requiring({
    formerTitle:
      "ContainerLifecycle runs the preStop hook of a pod that was deleted while the kubelet was down, and no postStart hook again",
  }).it(
    "runs the preStop hook of a pod that was deleted while the kubelet was down, and no postStart hook again",
    async () => {
      // It has no journal, because some kubelets empty the volumes of such a pod.
      const hook = (script: string): { exec: { command: string[] } } => ({
        exec: { command: ["sh", "-c", `exec >/proc/1/fd/1; ${script}`] },
      });
      const lifecycle = {
        postStart: hook("echo postStart runs"),
        preStop: hook(`echo preStop begins; ${awaitFile("/tmp/go")}; echo preStop ends`),
      };
      const first = "trap 'echo gets SIGTERM; exit 0' TERM";
      const pod = await node.run(
        pods.idle({ first, container: { lifecycle }, spec: { terminationGracePeriodSeconds: 120 } }),
      );
      await node.kubelet.stop();
      await pod.delete();
      await node.kubelet.start();
      await eventually("preStop begins", async () => expect(await pod.logs()).to.include("preStop begins"));
      const lines: string[] = [];
      for await (const line of pod.followLogs()) if (lines.push(line) === 1) await pod.exec(["touch", "/tmp/go"]);

      // The kubelet may end the stream with an error of its own, once the container is removed.
      expect(lines.slice(0, 4)).to.deep.equal(["postStart runs", "preStop begins", "preStop ends", "gets SIGTERM"]);
      await pod.untilGone();
    },
  );
});
