import {
  eventually,
  expect,
  journaledPod,
  relayApiServer,
  requiring,
  restartingPod,
  useNode,
  writeStaticPod,
  capacityOf,
} from "nodeproof";
import { withoutFlag } from "../support/kubeadm-flags.js";
import { SMOKE } from "../support/labels.js";
import { leaseOf } from "../support/lease.js";
import { findNode, startUnregistered, taintsOf, untilReady } from "../support/registration.js";

const LABEL = "nodeproof.test/rack";
const TAINT = "nodeproof.test/reserved=yes:PreferNoSchedule";
const IDENTITY = [`--node-labels=${LABEL}=a`, `--register-with-taints=${TAINT}`];

describe("Registration", () => {
  const node = useNode({ labels: ["Disruptive"] });

  requiring(SMOKE).it(
    "creates the Node with its labels, taints and provider's id, and a lease that it owns",
    async () => {
      await startUnregistered(node, { flags: [...IDENTITY, "--provider-id=nodeproof://machine"] });
      const registered = await untilReady(node);

      expect(registered.metadata?.labels).to.include({
        [LABEL]: "a",
        "kubernetes.io/hostname": node.name,
        "kubernetes.io/os": "linux",
      });
      expect(taintsOf(registered), "its taints").to.deep.equal([TAINT]);
      expect(registered.spec).to.include({ providerID: "nodeproof://machine" });
      await eventually("the new Node owns a lease", async () =>
        expect((await leaseOf(node)).metadata.ownerReferences?.[0]).to.include({ uid: registered.metadata?.uid }),
      );
    },
  );

  requiring({ versions: ">=1.23" }).it("takes the new Node's taints from its config file", async () => {
    const registerWithTaints = [{ key: "nodeproof.test/reserved", value: "yes", effect: "PreferNoSchedule" }];
    await startUnregistered(node, { kubelet: { registerWithTaints } });

    expect(taintsOf(await untilReady(node)), "its taints").to.deep.equal([TAINT]);
  });

  requiring({ versions: ">=1.19" }).it("takes the new Node's provider's id from its config file", async () => {
    const files = await withoutFlag(node, "provider-id");
    await startUnregistered(node, { files, kubelet: { providerID: "nodeproof://from-the-file" } });

    expect((await untilReady(node)).spec).to.include({ providerID: "nodeproof://from-the-file" });
  });

  requiring({ versions: ">=1.25" }).it(
    "gives the new Node no ephemeral storage without localStorageCapacityIsolation",
    async () => {
      await startUnregistered(node, { kubelet: { localStorageCapacityIsolation: false } });
      const { capacity, allocatable } = (await untilReady(node)).status ?? {};

      expect(capacity, "its capacity").to.include.keys("cpu", "memory");
      expect({ ...capacity, ...allocatable }, "its resources").to.not.have.property("ephemeral-storage");
    },
  );

  it("tells the controllers whether they are to attach its volumes", async () => {
    const annotation = "volumes.kubernetes.io/controller-managed-attach-detach";
    const untilAnnotated = (value: string | undefined): Promise<unknown> =>
      eventually(`the annotation is ${value ?? "gone"}`, async () =>
        expect((await node.object()).metadata?.annotations?.[annotation]).to.equal(value),
      );
    await untilAnnotated("true");
    await node.kubelet.reconfigure({ kubelet: { enableControllerAttachDetach: false } });
    await untilAnnotated(undefined);

    await node.kubelet.reconfigure({});
    await untilAnnotated("true");
  });

  it("leaves the labels, taints and cordon of an existing Node as its administrator has set them", async () => {
    const own = { key: "nodeproof.test/own", value: "yes", effect: "PreferNoSchedule" };
    await node.patch({ metadata: { labels: { [LABEL]: "b" } }, spec: { taints: [own], unschedulable: true } });
    const maxPods = (await capacityOf(node, "pods")) - 1;
    await node.kubelet.reconfigure({ flags: IDENTITY, kubelet: { maxPods, podsPerCore: null } });
    // A kubelet reports only after it has registered.
    await eventually("the new kubelet has reported", async () =>
      expect(await capacityOf(node, "pods")).to.equal(maxPods),
    );

    const object = await node.object();
    expect(object.metadata?.labels).to.include({ [LABEL]: "b" });
    expect(taintsOf(object), "its taints").to.deep.equal(["nodeproof.test/own=yes:PreferNoSchedule"]);
    expect(object.spec).to.include({ unschedulable: true });
  });

  it("keeps its pods running when the Node is deleted and registered again, and mirrors a static pod anew", async () => {
    const file = await writeStaticPod(node, restartingPod());
    const pod = await node.run(journaledPod());
    const [container] = (await file.untilMirrored()).status?.containerStatuses ?? [];
    await startUnregistered(node, { kubelet: { syncFrequency: "3s" } });
    const { metadata } = await untilReady(node);

    await file.untilMirrored((mirror) => {
      expect(mirror.metadata?.ownerReferences?.[0], "its owner").to.include({ uid: metadata?.uid });
      expect(mirror.status?.containerStatuses?.[0]).to.include({ containerID: container?.containerID });
    });
    await pod.resync();
    expect((await pod.journal.readFromNode()).steps()).to.deep.equal(["main starts"]);
  });

  it("registers although its first request is refused, and the answer to its second is lost", async () => {
    const { calls } = await relayApiServer(node);
    await node.kubelet.stop();
    calls.inject({ method: "create nodes", times: 1, fail: 503 });
    const lost = calls.inject({ method: "create nodes", times: 1, loseAnswer: 504 });
    await startUnregistered(node, {});
    const { doneAt = NaN } = await lost.untilMet();

    await untilReady(node);
    await eventually("the kubelet has reported since", () =>
      calls.of("patch nodes/status").some(({ outcome, arrivedAt }) => outcome === "OK" && arrivedAt > doneAt),
    );
  });

  it("creates no Node without registerNode, and takes the one that an administrator creates", async () => {
    const { calls } = await relayApiServer(node);
    await node.kubelet.stop();
    const since = calls.all.length;
    const inFile = node.version.is(">=1.23");
    await startUnregistered(node, inFile ? { kubelet: { registerNode: false } } : { flags: ["--register-node=false"] });
    await eventually("the kubelet has looked for its Node", () =>
      calls.all.slice(since).some(({ method, outcome }) => method === "get nodes" && outcome === 404),
    );
    expect(await findNode(node), "the Node").to.equal(undefined);
    await node.api.create("/api/v1/nodes", { metadata: { name: node.name } });

    expect((await untilReady(node)).status?.capacity).to.include.keys("cpu", "memory", "pods");
    expect(calls.all.slice(since).map(({ method }) => method)).to.not.include("create nodes");
  });

  it("refuses to start with a label that a node may not give itself, and names it", async () => {
    const label = "node-role.kubernetes.io/worker";

    expect(await node.kubelet.refusal({ flags: [`--node-labels=${label}=`] })).to.include(label);
  });
});
