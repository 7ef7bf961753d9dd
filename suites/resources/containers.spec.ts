import { expect, loggedCgroup, podCgroup, requiring, useNode, type TestPod } from "nodeproof";
import { CGROUPS, RUNTIME, SMOKE } from "../support/labels.js";
import {
  expectCgroup,
  idleContainer,
  initContainer,
  podOf,
  sidecarContainer,
  sized,
  SIZES,
  type Size,
} from "./sizes.js";

const OTHER = sized(["60m", "200m"], ["4Mi", "40Mi"]);

describe("Resources", () => {
  const node = useNode({ access: "pods", labels: [...CGROUPS.labels, ...RUNTIME.labels] });

  async function expectLogged(pod: TestPod, sizes: Record<string, Size>): Promise<void> {
    for (const [name, size] of Object.entries(sizes))
      await expectCgroup(node, `the ${name} container`, await loggedCgroup(pod, name), size);
  }

  for (const [qosClass, size] of Object.entries(SIZES)) {
    requiring(qosClass === "Burstable" ? SMOKE : {}).it(
      `gives the app and init containers of a ${qosClass} pod the weight and limits that they ask for`,
      async () => {
        const pod = await node.run(
          podOf([idleContainer("app", size)], { initContainers: [initContainer("init", size)] }),
        );

        expect((await pod.status()).qosClass).to.equal(qosClass);
        await expectLogged(pod, { app: size, init: size });
      },
    );
  }

  it("limits a container in only the resource that it has a limit for, whatever its neighbours have", async () => {
    const sizes = {
      cpu: { requests: { cpu: "30m" }, limits: { cpu: "2500m" } },
      memory: { limits: { memory: "24Mi" } },
      requesting: { requests: { cpu: "60m", memory: "8Mi" } },
    };
    const pod = await node.run(podOf(Object.entries(sizes).map(([name, size]) => idleContainer(name, size))));

    await expectLogged(pod, sizes);
  });

  it("gives a container that requests zero CPU the lowest weight, and not that of its limit", async () => {
    const zero = { requests: { cpu: "0" }, limits: { cpu: "1" } };
    const pod = await node.run(podOf([idleContainer("control", OTHER), idleContainer("zero", zero)]));

    await expectLogged(pod, { control: OTHER, zero });
  });

  requiring({ versions: ">=1.29", labels: ["SidecarContainers"] }).it(
    "gives a sidecar its own weight and limits",
    async () => {
      const initContainers = [sidecarContainer("sidecar", OTHER)];
      const pod = await node.run(podOf([idleContainer("app", SIZES.Burstable)], { initContainers }));

      await expectLogged(pod, { app: SIZES.Burstable, sidecar: OTHER });
    },
  );

  requiring({ versions: ">=1.23", labels: ["EphemeralContainers"] }).it(
    "gives an ephemeral container the lowest weight and no limit of its own",
    async () => {
      const manifest = podOf([idleContainer("app", OTHER), idleContainer("debug", {})]);
      const [app, debug] = node.prepare(manifest).spec?.containers ?? [];
      const pod = await node.run(podOf(app ? [app] : []));
      await pod.patch({ spec: { ephemeralContainers: [debug] } }, { subresource: "ephemeralcontainers" });
      await pod.untilContainerRunning("debug");

      await expectLogged(pod, { app: OTHER, debug: {} });
    },
  );

  requiring({ access: "exclusive", kubelet: { cpuCFSQuota: false } }).it(
    "sets no CPU quota on a container or its pod when cpuCFSQuota is off",
    async () => {
      const pod = await node.run(podOf([idleContainer("app", OTHER)]));

      for (const cgroup of [await loggedCgroup(pod), await podCgroup(node, pod)])
        await expectCgroup(node, "an unthrottled cgroup", cgroup, { ...OTHER, limits: { memory: "40Mi" } });
    },
  );

  requiring({
    access: "exclusive",
    labels: ["CustomCPUCFSQuotaPeriod"],
    kubelet: { cpuCFSQuota: true, cpuCFSQuotaPeriod: "20ms", featureGates: { CustomCPUCFSQuotaPeriod: true } },
  }).it("enforces the same CPU limit over the period that cpuCFSQuotaPeriod sets", async () => {
    const pod = await node.run(podOf([idleContainer("app", OTHER)]));

    expect(await loggedCgroup(pod), "the container's cgroup").to.include({ cpuPeriod: 20, cpuLimit: 0.2 });
    expect(await podCgroup(node, pod), "the pod's cgroup").to.include({ cpuPeriod: 20, cpuLimit: 0.2 });
  });
});
