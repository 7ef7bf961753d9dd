import {
  DevicePlugin,
  expect,
  loggedCgroup,
  pods,
  present,
  PRINT_CGROUP,
  requiring,
  useNode,
  type Device,
  type Pod,
} from "nodeproof";
import { widgetContainer, widgetPod, widgetsOf } from "../../support/devices/widget-pods.js";
import { CGROUPS } from "../../support/labels.js";
import { verdictOn } from "../../support/starts.js";
import { STATIC_MEMORY } from "../../support/static-policies.js";

const REJECTED = "TopologyAffinityError";

function verbFor(verdict: string): string {
  return verdict === REJECTED ? "rejects" : "admits";
}

describe("Resources", () => {
  describe("across NUMA nodes, the Topology Manager", () => {
    const node = useNode({
      versions: ">=1.22",
      labels: [...CGROUPS.labels, "TopologyManager"],
      needs: { numaNodes: 2 },
    });

    /** Each manager that is left to itself takes the first, so only the last shows an alignment. */
    function numaNode(which: "first" | "last"): { id: number; cpus: number[] } {
      return present(node.host.numaNodes.at(which === "first" ? 0 : -1), `the ${which} NUMA node`);
    }

    function offer(...names: ("first" | "last")[]): Promise<DevicePlugin> {
      return new DevicePlugin(
        node,
        names.map((id): Device => ({ id, numaNodes: [numaNode(id).id] })),
      ).start();
    }

    /** Leaves exclusive CPUs on the last NUMA node only. */
    function withCpusOnTheLast(topologyManagerPolicy: string): Promise<void> {
      const reservedSystemCPUs = node.host.cpus.filter((cpu) => !numaNode("last").cpus.includes(cpu)).join();
      const cpu = { cpuManagerPolicy: "static", cpuManagerPolicyOptions: null, reservedSystemCPUs };
      return node.kubelet.reconfigure({ kubelet: { ...STATIC_MEMORY, ...cpu, topologyManagerPolicy } });
    }

    function guaranteed(cpu: string): Pod {
      return widgetPod(1, { limits: { cpu, memory: "64Mi" }, first: PRINT_CGROUP });
    }

    async function verdictFor(manifest: Pod): Promise<string> {
      return (await verdictOn(await node.submit(manifest))).verdict;
    }

    requiring({ labels: ["CPUManager", "MemoryManager"] }).it(
      "puts a container's memory and device on the NUMA node of its exclusive CPU",
      async () => {
        await withCpusOnTheLast("single-numa-node");
        await offer("first", "last");
        const pod = await node.run(guaranteed("1"));
        const cpus = await pod.cpus();

        expect(cpus, "its CPUs").to.have.lengthOf(1);
        expect(numaNode("last").cpus, "those of the NUMA node").to.include.members(cpus);
        expect((await loggedCgroup(pod)).memoryNodes, "the NUMA nodes of its memory").to.deep.equal([
          numaNode("last").id,
        ]);
        expect(await widgetsOf(pod), "its device").to.deep.equal(["last"]);
      },
    );

    requiring({ labels: ["MemoryManager"], kubelet: { ...STATIC_MEMORY, topologyManagerPolicy: "best-effort" } }).it(
      "puts a container's memory on the NUMA node of its device",
      async () => {
        await offer("last");
        const pod = await node.run(guaranteed("500m"));

        expect((await loggedCgroup(pod)).memoryNodes).to.deep.equal([numaNode("last").id]);
      },
    );

    for (const [policy, verdict] of Object.entries({ "best-effort": "Running", restricted: REJECTED })) {
      requiring({ labels: ["CPUManager"] }).it(
        `${verbFor(verdict)} a container whose CPU and device are apart, under the ${policy} policy`,
        async () => {
          await withCpusOnTheLast(policy);
          await offer("first");

          expect(await verdictFor(guaranteed("1")), "the verdict with an exclusive CPU").to.equal(verdict);
          if (verdict === REJECTED) expect(await verdictFor(widgetPod(1)), "that without one").to.equal("Running");
        },
      );
    }

    for (const [policy, verdict] of Object.entries({ restricted: "Running", "single-numa-node": REJECTED })) {
      requiring({ kubelet: { topologyManagerPolicy: policy } }).it(
        `${verbFor(verdict)} a container that needs the devices of two, under the ${policy} policy`,
        async () => {
          await offer("first", "last");

          expect(await verdictFor(widgetPod(2))).to.equal(verdict);
        },
      );
    }

    for (const [scope, verdict] of Object.entries({ container: "Running", pod: REJECTED })) {
      requiring({ kubelet: { topologyManagerPolicy: "single-numa-node", topologyManagerScope: scope } }).it(
        `${verbFor(verdict)} a pod whose containers each fit another, in the ${scope} scope`,
        async () => {
          await offer("first", "last");
          const containers = ["one", "two"].map((name) => widgetContainer(name, 1));

          expect(await verdictFor(pods.idle({ spec: { containers } }))).to.equal(verdict);
        },
      );
    }
  });
});
