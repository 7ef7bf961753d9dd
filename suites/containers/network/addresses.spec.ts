import { expect, present, requiring, useNode, type PodSpec } from "nodeproof";
import { CONFORMANCE, RUNTIME } from "../../support/labels.js";
import { checkSeen, inspect } from "../../support/inspect.js";
import { fromFields } from "../support/process.js";

const INTERFACES = "ip -o addr show scope global | awk '{ print $4 }' | cut -d/ -f1";
const HOST_IPS = { versions: ">=1.29", labels: [...CONFORMANCE.labels, "PodHostIPs"] };

describe("Containers", () => {
  const node = useNode({ ...RUNTIME, access: "pods" });

  /** The node's first address of each family, where internal ones come before external ones. */
  async function nodeAddresses(): Promise<string[]> {
    const { addresses = [] } = (await node.object()).status ?? {};
    const all = ["InternalIP", "ExternalIP"].flatMap((wanted) =>
      addresses.filter(({ type }) => type === wanted).map(({ address }) => address),
    );
    const primary = present(all[0], "the node's address");
    return [primary, ...all.filter((address) => address.includes(":") !== primary.includes(":")).slice(0, 1)];
  }

  async function checkHostIPs(spec: Partial<PodSpec>): Promise<void> {
    const container = { env: fromFields({ HOST_IPS: "status.hostIPs" }) };
    const { pod, seen } = await inspect(node, { variable: 'echo "$HOST_IPS"' }, { container, spec });
    const addresses = await nodeAddresses();

    expect((await pod.status()).hostIPs).to.deep.equal(addresses.map((ip) => ({ ip })));
    checkSeen(seen, { variable: addresses.join() });
  }

  requiring(CONFORMANCE).it("reports the node's address as hostIP, and the pod's own as podIP and podIPs", async () => {
    const { pod, main } = await inspect(node, { interfaces: INTERFACES });
    const { hostIP, podIP, podIPs = [] } = await pod.status();

    expect(hostIP).to.equal((await nodeAddresses())[0]);
    expect(podIP).to.equal(present(podIPs[0], "the first of podIPs").ip).and.to.not.equal(hostIP);
    expect(main.interfaces?.split("\n"), "the addresses of its interfaces").to.include.members(
      podIPs.map(({ ip }) => ip),
    );
  });

  requiring(HOST_IPS).it("gives the node's addresses as hostIPs, in the status and as a variable", () =>
    checkHostIPs({}),
  );

  requiring({ ...HOST_IPS, access: "host" }).it("gives the node's addresses as hostIPs on the host's network", () =>
    checkHostIPs({ hostNetwork: true }),
  );

  requiring({ ...CONFORMANCE, access: "host" }).it(
    "gives a pod on the host's network the node's address and host name",
    async () => {
      const commands = { variables: 'echo "$POD_IP $POD_IPS"', host: "hostname" };
      const { pod, seen } = await inspect(node, commands, {
        kinds: ["init", "main"],
        container: { env: fromFields({ POD_IP: "status.podIP", POD_IPS: "status.podIPs" }) },
        spec: { hostNetwork: true },
      });
      const addresses = await nodeAddresses();

      expect(await pod.status()).to.deep.include({ podIP: addresses[0], podIPs: addresses.map((ip) => ({ ip })) });
      checkSeen(seen, {
        variables: `${addresses[0]} ${addresses.join()}`,
        host: await node.sh("cat /proc/sys/kernel/hostname"),
      });
    },
  );
});
