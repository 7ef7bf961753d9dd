// Pods that hold something of which the kubelet keeps a record: CPUs, memory, devices, claims and drivers' volumes.
import {
  AWAIT_IDLE,
  containerCgroup,
  CsiDriver,
  DevicePlugin,
  DraDriver,
  expect,
  podResourcesClient,
  present,
  restartingPod,
  type Requirements,
  type TestNode,
  type TestPod,
} from "nodeproof";
import { RESOURCE, widgets } from "../support/devices/plugin.js";
import { widgetPod, widgetsOf } from "../support/devices/widget-pods.js";
import { STATIC_MEMORY, STATIC_POLICY } from "../support/static-policies.js";
import type { Arrival, Facts, Resident } from "./history.js";
import { named, onBothSides, remove, resident } from "./workloads.js";

export const MANAGERS: Requirements = {
  versions: ">=1.22",
  needs: STATIC_POLICY.needs,
  kubelet: { ...STATIC_POLICY.kubelet, ...STATIC_MEMORY, kubeReserved: { cpu: "100m", memory: "200Mi" } },
};

export const WIDGETS = ["a", "b", "c", "d"];
const ALWAYS = { restartPolicy: "Always" };

interface Listed {
  name: string;
  containers: {
    cpus: number[];
    memory: { type: string; size: number }[];
    devices: { resourceName: string; ids: string[] }[];
  }[];
}

/** What the kubelet itself says that it has given to a pod's container. */
export async function assignedTo(node: TestNode, pod: TestPod): Promise<Facts> {
  const { pods } = await (await podResourcesClient(node)).call<{ pods: Listed[] }>("List");
  const listed = pods.find(({ name }) => name === pod.name)?.containers[0];
  const { cpus, memory, devices } = present(listed, `the entry of ${pod.name} in the pod resources API`);
  return {
    "assigned CPUs": cpus.toSorted(),
    "assigned memory": memory.reduce((sum, { size }) => sum + size, 0),
    "assigned devices": devices.flatMap(({ resourceName, ids }) => (resourceName === RESOURCE ? ids : [])).sort(),
  };
}

export async function runPinned(node: TestNode, name: string): Promise<{ pod: TestPod; cpus: number[] }> {
  const pod = await node.run(named(name, restartingPod({ limits: { cpu: "1", memory: "64Mi" } })));
  const cpus = await pod.cpus();
  expect(cpus, `the CPUs of ${name}`).to.have.lengthOf(1);
  expect(await assignedTo(node, pod), `what ${name} was given`).to.deep.include({
    "assigned CPUs": cpus,
    "assigned memory": 64 * 2 ** 20,
  });
  return { pod, cpus };
}

async function pinned(node: TestNode): Promise<Resident> {
  const { pod, cpus } = await runPinned(node, "pinned");
  const facts = async (): Promise<Facts> => ({
    CPUs: await pod.cpus(),
    "NUMA nodes": (await containerCgroup(pod)).memoryNodes,
    ...(await assignedTo(node, pod)),
  });
  const isAlone = async (step: string): Promise<void> => {
    const neighbour = await node.run(named(`neighbour-${step}`, restartingPod()));
    expect(await neighbour.cpus(), "the CPUs of a new pod").not.to.include.members(cpus);
    await remove(neighbour);
  };
  return resident(pod, { facts, duties: { "has its CPU to itself": isAlone } });
}

async function withDevices(node: TestNode): Promise<Resident> {
  const plugin = await new DevicePlugin(node, widgets(...WIDGETS)).start();
  const pod = await node.run(named("devices", widgetPod(2, { spec: ALWAYS })));
  const held = await widgetsOf(pod);
  const others = WIDGETS.filter((id) => !held.includes(id));
  const isAlone = async (step: string): Promise<void> => {
    await plugin.restart();
    const rival = await node.run(named(`rival-${step}`, widgetPod(others.length)));
    expect(await widgetsOf(rival), "the devices of a new pod").to.deep.equal(others);
    await remove(rival);
  };
  const facts = async (): Promise<Facts> => ({ devices: await widgetsOf(pod), ...(await assignedTo(node, pod)) });
  return resident(pod, { facts, duties: { "has its devices to itself": isAlone } });
}

async function withCsiVolumes(node: TestNode): Promise<Resident> {
  const driver = await new CsiDriver(node).start();
  const volumes = { inline: driver.inline(), claimed: await driver.claim() };
  const pod = await node.run(named("csi", restartingPod({ volumes })));
  await pod.sh(`${AWAIT_IDLE}; echo inline >/inline/note; echo claimed >/claimed/note`);
  const facts = async (): Promise<Facts> => ({
    files: await pod.sh("cat /inline/note /claimed/note 2>&1 || true"),
    "volumes that were taken away": ["NodeUnpublishVolume", "NodeUnstageVolume"].flatMap((method) =>
      driver.calls.of(method),
    ).length,
  });
  return resident(pod, { facts });
}

async function withClaim(node: TestNode): Promise<Resident[]> {
  if (!onBothSides(node, ">=1.34")) return [];
  const driver = await new DraDriver(node).start();
  const pod = await node.run(named("claim", driver.pod({ widget: await driver.claim() }, { spec: ALWAYS })));
  const facts = async (): Promise<Facts> => ({
    devices: await pod.sh("env | grep ^WIDGET_ || true"),
    "claims that were unprepared": driver.calls.of("NodeUnprepareResources").length,
  });
  // Only a kubelet that has the claim in its state file tells the driver when the pod goes.
  const leave = async (): Promise<void> => {
    await remove(pod);
    expect(driver.calls.of("NodeUnprepareResources").length, "the calls to unprepare its claim").to.be.above(0);
  };
  return [resident(pod, { facts, leave })];
}

export const HOLDERS: Arrival[] = [pinned, withDevices, withCsiVolumes, withClaim];
