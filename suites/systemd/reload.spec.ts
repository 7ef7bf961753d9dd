import { containerCgroup, expect, journaled, journaledPod, podCgroup, pods, requiring, useNode } from "nodeproof";
import { untilReadmitted } from "../support/kubelet-restart.js";
import { STATIC_POLICY } from "../support/static-policies.js";

// On a reload, systemd writes its own idea of each unit's limits and devices over those in the unit's cgroups.
describe("Systemd", () => {
  const node = useNode({ labels: ["Disruptive"] });

  /** The second call is answered only once systemd is at work again. */
  const reload = (command: string): Promise<unknown> =>
    node.sh('systemctl "$1"; until systemctl is-active --quiet kubelet; do sleep 0.1; done', command);

  for (const [what, command] of Object.entries({ reloads: "daemon-reload", "executes itself anew": "daemon-reexec" })) {
    requiring({ kubelet: { podPidsLimit: 200 } }).it(
      `leaves a pod its limits and devices when it ${what}, and the kubelet starts and ends pods as before`,
      async () => {
        const resources = { requests: { cpu: "150m" }, limits: { cpu: "250m", memory: "48Mi" } };
        const pod = await node.run(journaledPod({ containers: [journaled("main", { resources })] }));
        const cgroups = async (): Promise<object> => ({
          container: await containerCgroup(pod),
          pod: await podCgroup(node, pod),
        });
        const before = await cgroups();
        await reload(command);

        expect(await cgroups()).to.deep.equal(before);
        expect(await pod.sh("head -c 3 /dev/zero | wc -c"), "the bytes from a device").to.equal("3");
        const newcomer = await node.run(pods.guaranteed({ cpu: "250m" }));
        expect(await podCgroup(node, newcomer)).to.include({ cpuLimit: 0.25, pidsLimit: 200 });
        expect((await pod.journal.throughDeletion()).stepsOf("main")).to.deep.equal([
          "starts",
          "gets SIGTERM",
          "exits 0",
        ]);
        await pod.untilGone();
      },
    );
  }

  requiring(STATIC_POLICY).it(
    "leaves a container its exclusive CPU when it reloads, also after a restart of the kubelet",
    async () => {
      const pod = await node.run(pods.guaranteed({ cpu: 1 }));
      const cpus = await pod.cpus();
      expect(cpus, "its CPUs").to.have.lengthOf(1);
      await reload("daemon-reload");
      expect(await pod.cpus(), "its CPUs after the reload").to.deep.equal(cpus);
      await node.kubelet.restart();
      await untilReadmitted(node);

      expect(await pod.cpus(), "its CPUs after the restart").to.deep.equal(cpus);
      expect(await pod.containerStatus()).to.include({ restartCount: 0 });
    },
  );
});
