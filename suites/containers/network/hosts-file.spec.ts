import { expect, present, restartContainer, requiring, useNode } from "nodeproof";
import { CONFORMANCE } from "../../support/labels.js";
import { checkByContainer, checkSeen, inspect, mapSeen, readingsOf, type Readings } from "../../support/inspect.js";
import { EVERY_KIND } from "../../support/container-kinds.js";
import { CONFIG_MAP } from "../support/sources.js";

const HOSTS = { hosts: "cat /etc/hosts" };
const MANAGED = /^# Kubernetes-managed hosts file/;

const hostAliases = [
  { ip: "192.0.2.1", hostnames: ["one.test", "uno.test"] },
  { ip: "2001:db8::2", hostnames: ["two.test"] },
];
const ALIASES = { "one.test": "192.0.2.1", "uno.test": "192.0.2.1", "two.test": "2001:db8::2" };

/** The addresses of each name, in the file's order. */
function addressesIn({ hosts = "" }: Readings): Readings {
  const addresses = new Map<string, string[]>();
  for (const line of hosts.split("\n")) {
    const [address = "", ...names] = line.replace(/#.*/, "").trim().split(/\s+/);
    for (const name of names) addresses.set(name, [...(addresses.get(name) ?? []), address]);
  }
  return Object.fromEntries([...addresses].map(([name, list]) => [name, list.join()]));
}

describe("Containers", () => {
  const node = useNode({ access: "pods" });

  requiring(CONFORMANCE).it(
    "gives every kind of container a hosts file with localhost and the pod's addresses",
    async () => {
      const { pod, seen } = await inspect(node, HOSTS, { kinds: EVERY_KIND });
      const addresses = present((await pod.status()).podIPs, "podIPs").map(({ ip }) => ip);

      checkSeen(seen, { hosts: MANAGED });
      checkSeen(mapSeen(seen, addressesIn), { localhost: "127.0.0.1,::1", [pod.name]: addresses.join() });
    },
  );

  requiring(CONFORMANCE).it("adds hostAliases to the hosts file, and only once when a container restarts", async () => {
    const { pod, seen } = await inspect(node, HOSTS, { spec: { hostAliases, restartPolicy: "Always" } });
    await restartContainer(pod);

    checkSeen(mapSeen({ ...seen, restarted: await readingsOf(pod) }, addressesIn), ALIASES);
  });

  requiring(CONFORMANCE).it("leaves the hosts file to a container that mounts its own", async () => {
    const hosts = "192.0.2.9 own.test";
    const { seen } = await inspect(node, HOSTS, {
      volumes: { own: CONFIG_MAP.volume(await CONFIG_MAP.create(node, { hosts })) },
      others: { own: { volumeMounts: [{ name: "own", mountPath: "/etc/hosts", subPath: "hosts" }] } },
      spec: { hostAliases },
    });

    checkByContainer(seen, { main: { hosts: MANAGED }, own: { hosts } });
  });

  requiring({ ...CONFORMANCE, access: "host" }).it(
    "gives a pod on the host's network the node's hosts file, with its hostAliases",
    async () => {
      const { pod, seen } = await inspect(node, HOSTS, { spec: { hostNetwork: true, hostAliases } });
      const ofNode = addressesIn({ hosts: await node.readFile("/etc/hosts") });
      expect(ofNode, "the node's own names").to.have.property("localhost");

      checkSeen(mapSeen(seen, addressesIn), { ...ofNode, ...ALIASES, [pod.name]: undefined });
    },
  );
});
