import { expect, parseCpuSet, pods, requiring, useNode } from "nodeproof";
import { CGROUPS } from "../support/labels.js";
import { STATIC_POLICY } from "../support/static-policies.js";
import { allCpusBut, limitedTo, pinnedCpus, staysOnCpus, untilOnCpus } from "./static-policy.js";

interface State {
  policyName: string;
  defaultCpuSet: string;
  /** By container id in old releases, and by pod and container name in later ones. */
  entries?: Record<string, string | Record<string, string>>;
}

describe("CPUManager", () => {
  const node = useNode(STATIC_POLICY);

  it("records the policy, the shared pool and each assignment in its state file", async () => {
    const cpus = await pinnedCpus(await node.run(pods.guaranteed({ cpu: 1 })));
    const state = JSON.parse(await node.readFile("/var/lib/kubelet/cpu_manager_state")) as State;
    const assigned = Object.values(state.entries ?? {}).flatMap((entry) =>
      typeof entry === "string" ? entry : Object.values(entry),
    );

    expect(state.policyName).to.equal("static");
    expect(parseCpuSet(state.defaultCpuSet), "the shared pool").to.deep.equal(allCpusBut(node, cpus));
    expect(assigned.map(parseCpuSet), "the assignments").to.deep.equal([cpus]);
  });

  for (const [which, initContainers] of Object.entries({
    "a pod": [],
    "a pod with an init container": [pods.container("init", { script: "true", ...limitedTo(1) })],
  })) {
    requiring({ labels: [...CGROUPS.labels, "Disruptive"] }).it(
      `keeps the CPU of ${which} exclusive through a kubelet restart`,
      async () => {
        const pod = await node.run(pods.guaranteed({ cpu: 1, spec: { initContainers } }));
        const cpus = await pinnedCpus(pod);
        await node.kubelet.restart();

        await untilOnCpus(node, await node.run(pods.idle()), allCpusBut(node, cpus));
        await staysOnCpus(node, pod, cpus);
      },
    );
  }

  requiring({ labels: ["Disruptive"] }).it(
    "frees the CPUs of a pod that was deleted while the kubelet was down",
    async () => {
      const free = node.host.cpus.length - 1;
      const first = await node.run(pods.guaranteed({ cpu: free }));
      await node.kubelet.stop();
      await first.delete(0);
      await node.kubelet.start();
      // The kubelet sweeps nothing until it has heard from all its sources of pods, which a running pod shows.
      await node.run(pods.idle());

      await pinnedCpus(await node.run(pods.guaranteed({ cpu: free })), free);
    },
  );

  requiring({ labels: ["Disruptive"] }).it("refuses to start with another policy over its old state file", async () => {
    const words = await node.kubelet.refusal({ kubelet: { cpuManagerPolicy: "none" } }, { keepState: true });

    expect(words).to.include("could not restore state from checkpoint");
  });

  requiring({ kubelet: { cpuManagerPolicy: "none" }, labels: ["Disruptive"] }).it(
    "takes another policy once the state file is gone",
    async () => {
      await node.kubelet.reconfigure({ kubelet: { cpuManagerPolicy: "static" } });

      await pinnedCpus(await node.run(pods.guaranteed({ cpu: 1 })));
    },
  );

  requiring({ labels: ["Disruptive"] }).it("refuses the static policy with no CPU reserved", async () => {
    expect(await node.kubelet.refusal({ kubelet: { kubeReserved: null } })).to.match(/reserved/i);
  });
});
