import { allocatableOf, capacityOf, eventually, expect, podCgroup, pods, requiring, useNode } from "nodeproof";
import { hugePageBytes } from "../support/huge-pages.js";
import { CGROUPS } from "../support/labels.js";
import { verdictOn } from "../support/starts.js";
import { MiB } from "../support/units.js";
import { idleContainer, podOf, type Size } from "./sizes.js";

const RESOURCE = "hugepages-2Mi";
const HUGE_PAGE = 2 * MiB;

function withPages(count: number): Size {
  return { limits: { memory: "32Mi", [RESOURCE]: String(count * HUGE_PAGE) } };
}

describe("Resources", () => {
  describe("with huge pages", () => {
    // The specs that share a node ask for eight together, and take two.
    const node = useNode({ access: "host", labels: [...CGROUPS.labels, "HugePages"], needs: { hugePages: 8 } });

    requiring({
      access: "exclusive",
      kubelet: { kubeReserved: null, systemReserved: null, evictionHard: { "memory.available": "100Mi" } },
    }).it("the Node has the kernel's pool as its capacity, and that much less memory to allocate", async () => {
      const pool = Number(await node.readFile("/sys/kernel/mm/hugepages/hugepages-2048kB/nr_hugepages")) * HUGE_PAGE;
      const memory = (await capacityOf(node, "memory")) - 100 * MiB - (await hugePageBytes(node));

      expect([await capacityOf(node, RESOURCE), await allocatableOf(node, RESOURCE)]).to.deep.equal([pool, pool]);
      await eventually("the Node has its allocatable memory", async () =>
        expect(await allocatableOf(node, "memory")).to.equal(memory),
      );
    });

    // A container's own limit is up to the runtime, and containerd sets none by default.
    it("a pod is limited to the sum that its containers ask for, and to none if they ask for none", async () => {
      const containers = [idleContainer("one", withPages(1)), idleContainer("two", withPages(2))];
      const [asking, plain] = await Promise.all([node.run(podOf(containers)), node.run(pods.idle())]);

      expect(await podCgroup(node, asking), "the cgroup of the first").to.include({ hugePagesLimit: 3 * HUGE_PAGE });
      expect(await podCgroup(node, plain), "that of the second").to.include({ hugePagesLimit: 0 });
    });

    it("a container can take them through an emptyDir, and not one more", async () => {
      const pod = await node.run(
        pods.idle({ ...withPages(2), volumes: { huge: { emptyDir: { medium: "HugePages" } } } }),
      );
      const take = `fallocate -l ${HUGE_PAGE} "/huge/$1" 2>/dev/null && echo taken || echo refused`;
      expect(await pod.sh("awk '$2 == \"/huge\" { print $3 }' /proc/mounts"), "its file system").to.equal("hugetlbfs");
      const answers = [];
      for (const file of ["first", "second", "third"]) answers.push(await pod.sh(take, "main", file));

      expect(answers, "three pages in turn").to.deep.equal(["taken", "taken", "refused"]);
    });

    requiring({ access: "pods", versions: ">=1.23" }).it("the downward API gives a container's limit", async () => {
      const resourceFieldRef = { resource: `limits.${RESOURCE}`, divisor: "1Mi" };
      const container = { env: [{ name: "LIMIT", valueFrom: { resourceFieldRef } }] };

      expect(await (await node.run(pods.idle({ ...withPages(1), container }))).sh("echo $LIMIT")).to.equal("2");
    });

    requiring({ versions: ">=1.34", labels: ["PodLevelResources"] }).it(
      "a pod-level limit goes to the pod's cgroup",
      async () => {
        const resources = { ...withPages(2), requests: { memory: "8Mi", [RESOURCE]: "4Mi" } };
        const pod = await node.run(podOf([idleContainer("app", {})], { resources }));

        expect(await podCgroup(node, pod)).to.include({ hugePagesLimit: 2 * HUGE_PAGE });
      },
    );

    requiring({ access: "exclusive" }).it(
      "a pod is rejected while others hold them all, and not afterwards",
      async () => {
        const holder = await node.run(pods.idle(withPages((await allocatableOf(node, RESOURCE)) / HUGE_PAGE)));
        expect(await verdictOn(await node.submit(pods.idle(withPages(1))))).to.include({ verdict: `OutOf${RESOURCE}` });
        await holder.delete();
        await holder.untilGone();

        expect(await verdictOn(await node.submit(pods.idle(withPages(1))))).to.include({ verdict: "Running" });
      },
    );
  });
});
