import { check, expect, loggedCgroup, parseQuantity, podCgroup, pods, requiring, useNode } from "nodeproof";
import { CGROUPS } from "../support/labels.js";
import { expectCgroup, idleContainer, initContainer, podOf, sized, SIZES } from "./sizes.js";

const POD = sized(["90m", "500m"], ["16Mi", "96Mi"]);

describe("Resources", () => {
  describe("at the level of the pod", () => {
    const node = useNode({
      assumes: { kubelet: { cgroupsPerQOS: true } },
      access: "host",
      versions: ">=1.32",
      gates: ["PodLevelResources"],
    });

    requiring(CGROUPS).it("go to the pod's cgroup in place of the sum of its containers", async () => {
      const pod = await node.run(podOf([idleContainer("app", SIZES.Burstable)], { resources: POD }));

      await expectCgroup(node, "the pod", await podCgroup(node, pod), POD);
    });

    it("decide the QoS class, though no container asks for anything", async () => {
      const resources = sized(["100m", "100m"], ["32Mi", "32Mi"]);
      const pod = await node.run(podOf([idleContainer("app", {})], { resources }));
      const cgroup = await podCgroup(node, pod);

      expect([(await pod.status()).qosClass, cgroup.qosClass]).to.deep.equal(["Guaranteed", "Guaranteed"]);
      await expectCgroup(node, "the pod", cgroup, resources);
    });

    requiring({ access: "pods", ...CGROUPS }).it("limit each container that has no limit of its own", async () => {
      const containers = [idleContainer("own", SIZES.Burstable), idleContainer("bare", { requests: { cpu: "30m" } })];
      const initContainers = [initContainer("init", { requests: { cpu: "60m" } })];
      const pod = await node.run(podOf(containers, { initContainers, resources: POD }));

      for (const [name, size] of Object.entries({
        own: SIZES.Burstable,
        bare: { ...POD, requests: { cpu: "30m" } },
        init: { ...POD, requests: { cpu: "60m" } },
      }))
        await expectCgroup(node, `the ${name} container`, await loggedCgroup(pod, name), size);
    });

    requiring({ access: "pods", versions: ">=1.34" }).it(
      "are what the downward API gives for a container without a limit",
      async () => {
        const resourceFieldRef = { containerName: "main", resource: "limits.memory", divisor: "1Mi" };
        const pod = await node.run(
          pods.idle({
            container: { env: [{ name: "LIMIT", valueFrom: { resourceFieldRef } }] },
            volumes: { own: { downwardAPI: { items: [{ path: "limit", resourceFieldRef }] } } },
            spec: { resources: POD },
          }),
        );
        const allocatable = Math.ceil(parseQuantity((await node.object()).status?.allocatable?.memory ?? 0) / 2 ** 20);

        check("the limit in the variable", await pod.sh("echo $LIMIT"), (it) => it.to.equal("96"));
        const inFile = await pod.sh("cat /own/limit");
        const seen = Number(inFile) === allocatable ? "the node's allocatable memory" : inFile;
        check("the limit in the volume", seen, (it) => it.to.equal("96"));
      },
    );
  });
});
