import {
  check,
  endContainer,
  eventually,
  expect,
  nodeTime,
  OUTLIVE_START,
  parseCpuSet,
  pods,
  requiring,
  useNode,
  type Container,
  type Pod,
} from "nodeproof";
import { STATIC_POLICY } from "../support/static-policies.js";
import { CGROUPS, SMOKE } from "../support/labels.js";
import {
  allCpusBut,
  limitedTo,
  pinnedCpus,
  placeCheck,
  PRINT_CPUS,
  staysOnCpus,
  untilOnCpus,
  untilReconciled,
} from "./static-policy.js";

const NOT_EXCLUSIVE: Record<string, Pod> = {
  "a Burstable pod that asks for a whole CPU": pods.idle({ limits: { cpu: "1" } }),
  "a Guaranteed pod that asks for less than a CPU": pods.guaranteed({ cpu: "500m" }),
  "a Guaranteed pod that asks for a CPU and a fraction": pods.guaranteed({ cpu: "1100m" }),
};

describe("CPUManager", () => {
  const node = useNode(STATIC_POLICY);

  /** It looks before it sleeps, since the loop that moves containers may pass within a second. */
  async function firstCpus(container?: Partial<Container>): Promise<number[]> {
    const pod = await node.submit(pods.script(`${PRINT_CPUS}; ${OUTLIVE_START}`, { container }));
    await pod.untilPhase("Succeeded");
    return parseCpuSet((await pod.logs()).trim());
  }

  requiring({ labels: [...CGROUPS.labels, ...SMOKE.labels] }).it(
    "gives a Guaranteed pod its exclusive CPU before its first instruction",
    async () => {
      expect(await firstCpus(limitedTo(1))).to.have.lengthOf(1);
    },
  );

  for (const [what, manifest] of Object.entries(NOT_EXCLUSIVE)) {
    it(`leaves ${what} on every CPU`, async () => {
      await staysOnCpus(node, await node.run(manifest), node.host.cpus);
    });
  }

  requiring({ kubelet: { cpuManagerPolicy: "none" } }).it("pins nothing under the none policy", async () => {
    await staysOnCpus(node, await node.run(pods.guaranteed({ cpu: 1 })), node.host.cpus);
  });

  requiring({ labels: [...CGROUPS.labels, ...SMOKE.labels] }).it(
    "moves a running shared container off a CPU that becomes exclusive",
    async () => {
      const shared = await node.run(pods.idle());
      const exclusive = await pinnedCpus(await node.run(pods.guaranteed({ cpu: 1 })));

      await untilOnCpus(node, shared, allCpusBut(node, exclusive));
    },
  );

  // It is 10 s by default.
  requiring({ labels: ["Disruptive"] }).it(
    "moves a running container only at each cpuManagerReconcilePeriod",
    async () => {
      const [period, before] = [20, await nodeTime(node)];
      await node.kubelet.reconfigure({ kubelet: { cpuManagerReconcilePeriod: `${period}s` } });
      const shared = await node.run(pods.idle());
      const exclusive = await pinnedCpus(await node.run(pods.guaranteed({ cpu: 1 })));

      await eventually("the shared container has moved", async () =>
        expect(await shared.cpus(), "its CPUs").to.deep.equal(allCpusBut(node, exclusive)),
      );
      check("the seconds until the move", (await nodeTime(node)) - before, (it) => it.to.be.at.least(period));
    },
  );

  it("keeps a new shared container off an exclusive CPU", async () => {
    const exclusive = await pinnedCpus(await node.run(pods.guaranteed({ cpu: 1 })));

    expect(await firstCpus(), "the CPUs that it starts on").to.deep.equal(allCpusBut(node, exclusive));
  });

  it("pins only those containers of a pod that ask for whole CPUs", async () => {
    const containers = [pods.container("whole", limitedTo(1)), pods.container("part", limitedTo("200m"))];
    const pod = await node.run(pods.idle({ spec: { containers } }));

    await untilOnCpus(node, pod, allCpusBut(node, await pinnedCpus(pod, 1, "whole")), "part");
  });

  // The shared pod starts first, because any later admission would sweep stale assignments.
  for (const ending of ["is deleted", "finishes"]) {
    requiring(CGROUPS).it(`gives a CPU back to the shared pool when its pod ${ending}`, async () => {
      const shared = await node.run(pods.idle());
      const pinned = await node.run(pods.guaranteed({ cpu: 1 }));
      const cpus = await pinnedCpus(pinned);
      await untilOnCpus(node, shared, allCpusBut(node, cpus));

      if (ending === "finishes") {
        await endContainer(pinned);
        await pinned.untilPhase("Succeeded");
      } else {
        await pinned.delete();
        await pinned.untilGone();
      }
      await untilReconciled(node, "the CPU is shared again", () =>
        placeCheck(node, cpus)("the CPUs of the shared container after the pod's end", shared, "all"),
      );
    });
  }

  it("gives the CPUs of a deleted pod to the next", async () => {
    const free = node.host.cpus.length - 1;
    const first = await node.run(pods.guaranteed({ cpu: free }));
    const cpus = await pinnedCpus(first, free);
    await first.delete();
    await first.untilGone();

    expect(await pinnedCpus(await node.run(pods.guaranteed({ cpu: free })), free)).to.deep.equal(cpus);
  });

  // Before 1.18 the CPU manager has no part in admission.
  requiring({ versions: ">=1.18" }).it(
    "rejects a pod when no exclusive CPU is free, and leaves the holder alone",
    async () => {
      const free = node.host.cpus.length - 1;
      const holder = await node.run(pods.guaranteed({ cpu: free }));
      const held = await pinnedCpus(holder, free);
      const { status } = await (await node.submit(pods.guaranteed({ cpu: 1 }))).untilPhase("Failed");

      // Such a pod also asks for more than is allocatable, so OutOfcpu would say nothing of the CPU manager.
      expect(status?.reason).to.equal("UnexpectedAdmissionError");
      expect(status?.message).to.match(/not enough cpus/i);
      await staysOnCpus(node, holder, held);
    },
  );

  for (const which of ["first", "last"]) {
    requiring({ needs: { freeCpus: 2 } }).it(
      `never makes the ${which} CPU exclusive when reservedSystemCPUs names it`,
      async () => {
        const reserved = which === "first" ? node.host.cpus.slice(0, 1) : node.host.cpus.slice(-1);
        await node.kubelet.reconfigure({ kubelet: { reservedSystemCPUs: reserved.join(), kubeReserved: null } });
        // Pods of the cluster's own may have requested part of what is left.
        const count = Math.max(1, node.host.cpus.length - 2);

        expect(await pinnedCpus(await node.run(pods.guaranteed({ cpu: count })), count)).to.not.include(reserved[0]);
      },
    );
  }

  requiring({ needs: { cpus: 3 } }).it("gives a container as many CPUs as it asks for", async () => {
    await pinnedCpus(await node.run(pods.guaranteed({ cpu: 2 })), 2);
  });

  requiring({ needs: { cpus: 3 } }).it("gives two containers of a pod different CPUs", async () => {
    const containers = ["one", "two"].map((name) => pods.container(name, limitedTo(1)));
    const pod = await node.run(pods.idle({ spec: { containers } }));

    expect(await pinnedCpus(pod, 1, "one")).to.not.deep.equal(await pinnedCpus(pod, 1, "two"));
  });

  requiring({ needs: { cpus: 3 } }).it("gives two pods different CPUs", async () => {
    const [one, two] = [await node.run(pods.guaranteed({ cpu: 1 })), await node.run(pods.guaranteed({ cpu: 1 }))];

    expect(await pinnedCpus(one)).to.not.deep.equal(await pinnedCpus(two));
  });
});
