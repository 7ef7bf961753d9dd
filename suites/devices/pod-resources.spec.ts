import {
  allocatableOf,
  check,
  checkEach,
  DevicePlugin,
  eventually,
  expect,
  podResourcesClient,
  pods,
  present,
  requiring,
  useNode,
  type KubeletClient,
  type TestPod,
} from "nodeproof";
import { RESOURCE, widgets } from "../support/devices/plugin.js";
import { widgetContainer, widgetInit, widgetPod, widgetsOf } from "../support/devices/widget-pods.js";
import { STATIC_MEMORY } from "../support/static-policies.js";
import { MiB } from "../support/units.js";

type Topology = { nodes: { id: number }[] } | null;

interface Assigned {
  devices: { resourceName: string; ids: string[]; topology: Topology }[];
  cpus: number[];
  memory: { type: string; size: number; topology: Topology }[];
}

interface ListedPod {
  name: string;
  namespace: string;
  containers: (Assigned & { name: string })[];
}

/** Releases differ in how they group devices, so each gets a text of its own, with its NUMA nodes. */
function devicesIn({ devices }: Assigned): string[] {
  return devices
    .filter(({ resourceName }) => resourceName === RESOURCE)
    .flatMap(({ ids, topology }) => ids.map((id) => [id, ...(topology?.nodes ?? []).map((each) => each.id)].join("@")))
    .toSorted();
}

function devicesByContainer({ containers }: ListedPod): Record<string, string[]> {
  return Object.fromEntries(containers.map((container) => [container.name, devicesIn(container)]));
}

function memoryIn({ memory }: Assigned): number {
  return memory.filter(({ type }) => type === "memory").reduce((sum, { size }) => sum + size, 0);
}

describe("Devices", () => {
  describe("the pod resources API", () => {
    const node = useNode({ versions: ">=1.20", labels: ["KubeletPodResources"] });

    async function find(api: KubeletClient, pod: TestPod): Promise<ListedPod | undefined> {
      const listed = await api.call<{ pods: ListedPod[] }>("List");
      return listed.pods.find(({ name, namespace }) => name === pod.name && namespace === pod.namespace);
    }

    async function entryOf(api: KubeletClient, pod: TestPod): Promise<ListedPod> {
      return present(await find(api, pod), `the entry of ${pod.name}`);
    }

    requiring({ labels: ["Disruptive"] }).it(
      "lists each app container's devices with their NUMA nodes, also after a kubelet restart",
      async () => {
        const devices = ["a", "b", "c", "d"].map((id) => ({ id, numaNodes: [0] }));
        await new DevicePlugin(node, devices).start();
        const manifest = widgetPod(2);
        manifest.spec?.containers.push(widgetContainer("none", 0));
        const pod = await node.run(manifest);
        const wanted = { main: (await widgetsOf(pod)).map((id) => `${id}@0`), none: [] };
        const api = await podResourcesClient(node);

        expect(devicesByContainer(await entryOf(api, pod))).to.deep.equal(wanted);
        await node.kubelet.restart();
        expect(devicesByContainer(await entryOf(api, pod)), "after the restart").to.deep.equal(wanted);
      },
    );

    it("lists no pod that has ended or is deleted", async () => {
      const api = await podResourcesClient(node);
      const [running, deleted, succeeded, failed] = await Promise.all([
        node.run(pods.idle()),
        node.run(pods.idle()),
        node.submit(pods.script("exit 0")),
        node.submit(pods.script("exit 1")),
      ]);
      await entryOf(api, deleted);
      await deleted.delete();
      await Promise.all([deleted.untilGone(), succeeded.untilPhase("Succeeded"), failed.untilPhase("Failed")]);
      await eventually("the deleted pod is not listed", async () =>
        expect(await find(api, deleted)).to.equal(undefined),
      );

      const listsOnlyTheRunning = async (): Promise<void> => {
        await entryOf(api, running);
        const entries = { Succeeded: await find(api, succeeded), Failed: await find(api, failed) };
        checkEach(Object.entries(entries), ([phase, entry]) =>
          check(`whether a ${phase} pod is listed`, entry !== undefined, (it) => it.to.equal(false)),
        );
      };
      await eventually("the pods that have ended are not listed", listsOnlyTheRunning, { within: 20 });
    });

    requiring({
      versions: ">=1.30",
      labels: ["KubeletPodResourcesGet", "SidecarContainers"],
      byVersion: [{ versions: "<1.34", kubelet: { featureGates: { KubeletPodResourcesGet: true } } }],
    }).it("gives a sidecar's devices in List and in Get, and no answer for an unknown pod", async () => {
      await new DevicePlugin(node, widgets("a", "b")).start();
      const initContainers = [widgetInit("init", 1), widgetContainer("side", 1, { restartPolicy: "Always" })];
      const pod = await node.run(widgetPod(1, { spec: { initContainers } }));
      const wanted = { side: await widgetsOf(pod, "side"), main: await widgetsOf(pod) };
      const api = await podResourcesClient(node);
      const got = await api.call<{ pod: ListedPod }>("Get", { name: pod.name, namespace: pod.namespace });

      expect(devicesByContainer(await entryOf(api, pod)), "List").to.deep.equal(wanted);
      expect(devicesByContainer(got.pod), "Get").to.deep.equal(wanted);
      expect(await api.refusal("Get", { name: pod.name, namespace: "default" })).to.include("not found");
    });

    requiring({
      versions: ">=1.23",
      labels: ["KubeletPodResourcesGetAllocatable"],
      needs: { cpus: 2, freeCpus: 2 },
      kubelet: { ...STATIC_MEMORY, cpuManagerPolicy: "static", cpuManagerPolicyOptions: null, reservedSystemCPUs: "0" },
    }).it(
      "gives a container's exclusive CPUs and memory, and as allocatable all that is healthy and not reserved",
      async () => {
        await new DevicePlugin(node, [...widgets("a", "b"), { id: "broken", unhealthy: true }]).start();
        const pod = await node.run(widgetPod(1, { limits: { cpu: "1", memory: "64Mi" } }));
        const shared = await node.run(pods.idle());
        const api = await podResourcesClient(node);
        const pinned = present((await entryOf(api, pod)).containers[0], "the container");
        const allocatable = await api.call<Assigned>("GetAllocatableResources");

        expect(pinned.cpus, "its CPUs")
          .to.deep.equal(await pod.cpus())
          .and.to.have.lengthOf(1);
        expect(memoryIn(pinned), "its memory").to.equal(64 * MiB);
        expect((await entryOf(api, shared)).containers[0], "a shared container").to.deep.include({
          cpus: [],
          memory: [],
        });
        expect(devicesIn(allocatable), "the allocatable devices").to.deep.equal(["a", "b"]);
        expect(allocatable.cpus, "the allocatable CPUs").to.have.members(node.host.cpus.filter((cpu) => cpu !== 0));
        expect(memoryIn(allocatable), "the allocatable memory").to.equal(await allocatableOf(node, "memory"));
      },
    );
  });
});
