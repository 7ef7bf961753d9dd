import { check, expect, loggedCgroup, parseCpuSet, pods, PRINT_CGROUP, requiring, useNode } from "nodeproof";
import { CGROUPS } from "../support/labels.js";
import { STATIC_POLICY } from "../support/static-policies.js";
import { allCpusBut, pinnedCpus, staysOnCpus, untilOnCpus } from "./static-policy.js";

describe("CPUManager", () => {
  const node = useNode(STATIC_POLICY);

  /** The CFS quota in CPUs of a Guaranteed container that asks for this much, as its own cgroup shows it. */
  async function quotaFor(cpu: number | string): Promise<number> {
    return (await loggedCgroup(await node.run(pods.guaranteed({ cpu, first: PRINT_CGROUP })))).cpuLimit;
  }

  requiring({ versions: ">=1.23", labels: ["Disruptive", "CPUManagerPolicyOptions"] }).it(
    "refuses an unknown policy option, and names it",
    async () => {
      const kubelet = { cpuManagerPolicyOptions: { "no-such-option": "true" } };

      expect(await node.kubelet.refusal({ kubelet })).to.include("no-such-option");
    },
  );

  requiring(CGROUPS).it("holds a shared container to its CFS quota", async () => {
    expect(await quotaFor("500m")).to.equal(0.5);
  });

  requiring({ labels: [...CGROUPS.labels, "DisableCPUQuotaWithExclusiveCPUs"] }).it(
    "lifts the CFS quota of a container with an exclusive CPU",
    async () => {
      expect(await quotaFor("250m"), "a shared container's quota").to.equal(0.25);

      check("the quota of an exclusive CPU", await quotaFor(1), (it) => it.to.equal(Infinity));
    },
  );

  requiring({
    byVersion: [{ versions: ">=1.33", kubelet: { featureGates: { DisableCPUQuotaWithExclusiveCPUs: false } } }],
    labels: ["DisableCPUQuotaWithExclusiveCPUs"],
  }).it("keeps the CFS quota of an exclusive CPU without DisableCPUQuotaWithExclusiveCPUs", async () => {
    expect(await quotaFor(1)).to.equal(1);
  });

  describe("with strict-cpu-reservation", () => {
    useNode({
      labels: ["CPUManagerPolicyOptions"],
      versions: ">=1.32",
      byVersion: [{ versions: "1.32", kubelet: { featureGates: { CPUManagerPolicyAlphaOptions: true } } }],
    });

    async function reserveFirstCpu(): Promise<number[]> {
      const reserved = node.host.cpus.slice(0, 1);
      const cpuManagerPolicyOptions = { "strict-cpu-reservation": "true" };
      await node.kubelet.reconfigure({
        kubelet: { reservedSystemCPUs: reserved.join(), kubeReserved: null, cpuManagerPolicyOptions },
      });
      return reserved;
    }

    it("keeps shared containers off the reserved CPU", async () => {
      const reserved = await reserveFirstCpu();

      await untilOnCpus(node, await node.run(pods.idle()), allCpusBut(node, reserved));
    });

    requiring({ labels: ["Disruptive"] }).it("accepts its own state file after a restart", async () => {
      const reserved = await reserveFirstCpu();
      const pod = await node.run(pods.idle());
      await node.kubelet.restart();

      await staysOnCpus(node, pod, allCpusBut(node, reserved));
    });
  });

  describe("with full-pcpus-only", () => {
    useNode({
      labels: ["CPUManagerPolicyOptions"],
      versions: ">=1.23",
      needs: { smt: true, cpus: 4 },
      kubelet: { cpuManagerPolicyOptions: { "full-pcpus-only": "true" } },
    });

    it("rejects a pod that asks for part of a core", async () => {
      const { status } = await (await node.submit(pods.guaranteed({ cpu: 1 }))).untilPhase("Failed");

      expect(status?.reason).to.equal("SMTAlignmentError");
    });

    it("gives a pod all threads of one core", async () => {
      const { threadsPerCore } = node.host;
      const cpus = await pinnedCpus(await node.run(pods.guaranteed({ cpu: threadsPerCore })), threadsPerCore);
      const siblings = await node.readFile(`/sys/devices/system/cpu/cpu${cpus[0]}/topology/thread_siblings_list`);

      expect(cpus).to.deep.equal(parseCpuSet(siblings));
    });
  });
});
