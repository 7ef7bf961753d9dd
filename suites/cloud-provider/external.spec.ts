import { capacityOf, check, eventually, expect, firstExit, pods, present, requiring, useNode } from "nodeproof";
import type { NodeObject } from "nodeproof";
import { SMOKE } from "../support/labels.js";
import { startUnregistered, taintsOf, untilReady } from "../support/registration.js";

const EXTERNAL = "--cloud-provider=external";

function ipsOf({ status }: NodeObject): string[] {
  return (status?.addresses ?? []).filter(({ type }) => type.endsWith("IP")).map(({ address }) => address);
}

// The spec plays the cloud's controller. With this flag the kubelet has no provider of its own, and calls no cloud.
describe("CloudProvider", () => {
  const node = useNode({ labels: ["Disruptive"] });

  function provide(addresses: { type: string; address: string }[]): Promise<unknown> {
    return node.api.patch(`/api/v1/nodes/${node.name}/status`, { status: { addresses } });
  }

  requiring(SMOKE).it("taints a new Node for the provider, tells it --node-ip, and keeps its addresses", async () => {
    const address = present(ipsOf(await node.object())[0], "the node's address");
    const flags = [EXTERNAL, `--node-ip=${address}`];
    await startUnregistered(node, { flags });
    const registered = await untilReady(node);

    expect(taintsOf(registered)).to.deep.equal(["node.cloudprovider.kubernetes.io/uninitialized=true:NoSchedule"]);
    expect(registered.metadata?.annotations).to.include({ "alpha.kubernetes.io/provided-node-ip": address });

    const addresses = [
      { type: "InternalIP", address },
      { type: "InternalDNS", address: "machine.nodeproof.test" },
    ];
    await provide(addresses);
    await node.patch({ spec: { taints: null } });
    const maxPods = (await capacityOf(node, "pods")) - 1;
    await node.kubelet.reconfigure({ flags, kubelet: { maxPods, podsPerCore: null } });
    await eventually("the new kubelet has reported", async () =>
      expect(await capacityOf(node, "pods")).to.equal(maxPods),
    );

    const initialised = await node.object();
    expect(initialised.status?.addresses, "its addresses").to.deep.equal(addresses);
    expect(taintsOf(initialised), "its taints after a restart").to.deep.equal([]);
  });

  // Earlier kubelets find an address themselves until the provider gives one.
  describe("without --node-ip", () => {
    useNode({ versions: ">=1.29" });

    /** Returns the address that the node had. */
    async function startWithoutAddress(): Promise<string> {
      const address = present(ipsOf(await node.object())[0], "the node's address");
      await startUnregistered(node, { flags: [EXTERNAL, "--node-ip="], kubelet: { syncFrequency: "3s" } });
      expect(ipsOf(await untilReady(node)), "the addresses of the new Node").to.deep.equal([]);
      return address;
    }

    it("runs a pod on the host's network, and gives it the address that the provider then sets", async () => {
      const address = await startWithoutAddress();
      const pod = await node.run(pods.idle({ spec: { hostNetwork: true } }));
      expect(await pod.status(), "its status meanwhile").to.not.have.any.keys("hostIP", "podIP");
      await provide([{ type: "InternalIP", address }]);

      await pod.until("has the node's address", ({ status }) => status?.hostIP === address && status.podIP === address);
      expect(await pod.containerStatus()).to.include({ restartCount: 0 });
    });

    it("gives a pod on the host's network its hostAliases", async () => {
      await startWithoutAddress();
      const spec = { hostNetwork: true, hostAliases: [{ ip: "192.0.2.1", hostnames: ["alias.test"] }] };
      // No log can be read from a node without an address.
      const pod = await node.submit(pods.script("cat /etc/hosts >/dev/termination-log", { spec }));
      const { message = "" } = await firstExit(pod);
      expect(message, "its hosts file").to.include("localhost");

      const alias = /^(\S+)\s+alias\.test$/m.exec(message)?.[1] ?? "missing";
      check("the address of the alias", alias, (it) => it.to.equal("192.0.2.1"));
    });
  });
});
