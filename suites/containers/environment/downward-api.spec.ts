import { allocatableOf, eventually, expect, pods, present, requiring, restartContainer, useNode } from "nodeproof";
import { STORAGE_ISOLATION } from "../../support/assumptions.js";
import { EVERY_KIND } from "../../support/container-kinds.js";
import { checkSeen, readingsOf } from "../../support/inspect.js";
import { CONFORMANCE } from "../../support/labels.js";
import { MiB } from "../../support/units.js";
import { environments, fromFields, variablesIn, type EnvVar } from "../support/process.js";

const NOTE = 'two "lines"\nof $(NAME) é';
const REQUESTS = { cpu: "15m", memory: "20Mi", "ephemeral-storage": "3Mi" };
const LIMITS = { cpu: "1250m", memory: "64Mi", "ephemeral-storage": "40Mi" };

function fromResource(name: string, resource: string, divisor?: string, containerName?: string): EnvVar {
  return { name, valueFrom: { resourceFieldRef: { resource, divisor, containerName } } };
}

describe("Containers", () => {
  const node = useNode({ access: "pods" });

  requiring(CONFORMANCE).it(
    "gives every kind of container its pod's name, namespace, UID, IP and node as variables",
    async () => {
      const env = fromFields({
        NAME: "metadata.name",
        NAMESPACE: "metadata.namespace",
        UID: "metadata.uid",
        NODE: "spec.nodeName",
        ACCOUNT: "spec.serviceAccountName",
        POD_IP: "status.podIP",
        POD_IPS: "status.podIPs",
        HOST_IP: "status.hostIP",
      });
      const { pod, seen } = await environments(node, { kinds: EVERY_KIND, container: { env } });
      const { spec, status } = await pod.object();

      checkSeen(seen, {
        NAME: pod.name,
        NAMESPACE: node.namespace,
        UID: pod.uid,
        NODE: node.name,
        ACCOUNT: spec?.serviceAccountName ?? "",
        POD_IP: present(status?.podIP, "podIP"),
        POD_IPS: present(status?.podIPs, "podIPs")
          .map(({ ip }) => ip)
          .join(),
        HOST_IP: present(status?.hostIP, "hostIP"),
      });
    },
  );

  it("gives a container labels and annotations as variables, as they are when it starts", async () => {
    const env = fromFields({
      LABEL: "metadata.labels['example.com/tier']",
      NOTE: "metadata.annotations['note']",
      LATE: "metadata.labels['late']",
    });
    const metadata = { generateName: "labelled-", labels: { "example.com/tier": "old" }, annotations: { note: NOTE } };
    const { pod, seen } = await environments(node, {
      metadata,
      container: { env },
      others: { neighbour: {} },
      spec: { restartPolicy: "Always" },
    });
    checkSeen(seen, { LABEL: "old", NOTE, LATE: "" });
    await pod.patch({ metadata: { labels: { "example.com/tier": "new", late: pod.uid } } });
    await eventually("the kubelet has the new labels", async () =>
      expect((await node.get("/pods")).includes(`"late":"${pod.uid}"`), "whether it lists them").to.equal(true),
    );
    // A sync that began before the change still has the old labels. It is over once it has restarted a container.
    await restartContainer(pod, "neighbour");
    await restartContainer(pod);

    checkSeen({ restarted: variablesIn(await readingsOf(pod)) }, { LABEL: "new", NOTE, LATE: pod.uid });
  });

  requiring(CONFORMANCE).it(
    "gives a container its requests and limits as variables, rounded up to the divisor",
    async () => {
      const rows: [resource: string, divisor: string | undefined, value: number][] = [
        ["requests.cpu", undefined, 1],
        ["requests.cpu", "1m", 15],
        ["limits.cpu", undefined, 2],
        ["limits.cpu", "1m", 1250],
        ["requests.memory", undefined, 20 * MiB],
        ["requests.memory", "1M", 21],
        ["limits.memory", "1Ki", 65536],
        ["limits.memory", "1Gi", 1],
        ["requests.ephemeral-storage", undefined, 3 * MiB],
        ["limits.ephemeral-storage", "1Mi", 40],
      ];
      const named = rows.map(([resource, divisor, value]) => ({
        name: `${resource}.${divisor ?? 1}`,
        resource,
        divisor,
        value,
      }));
      const { seen } = await environments(node, {
        kinds: ["init", "sidecar", "main"],
        requests: REQUESTS,
        limits: LIMITS,
        container: { env: named.map(({ name, resource, divisor }) => fromResource(name, resource, divisor)) },
      });

      checkSeen(seen, Object.fromEntries(named.map(({ name, value }) => [name, String(value)])));
    },
  );

  requiring({ ...CONFORMANCE, ...STORAGE_ISOLATION }).it(
    "gives the node's allocatable for a limit that is not set, and 0 for such a request",
    async () => {
      const env = [
        fromResource("CPU", "limits.cpu", "1m"),
        fromResource("MEMORY", "limits.memory"),
        fromResource("STORAGE", "limits.ephemeral-storage"),
        fromResource("CPU_REQUEST", "requests.cpu"),
        fromResource("MEMORY_REQUEST", "requests.memory"),
      ];
      const { seen } = await environments(node, { kinds: EVERY_KIND, container: { env } });

      checkSeen(seen, {
        CPU: String(Math.round(1000 * (await allocatableOf(node, "cpu")))),
        MEMORY: String(await allocatableOf(node, "memory")),
        STORAGE: String(await allocatableOf(node, "ephemeral-storage")),
        CPU_REQUEST: "0",
        MEMORY_REQUEST: "0",
      });
    },
  );

  it("gives a container the resources of the app or init container that containerName names", async () => {
    const env = [
      fromResource("OF_INIT", "limits.memory", "1Mi", "first"),
      fromResource("OF_APP", "limits.memory", "1Mi", "other"),
      fromResource("UNSET", "limits.memory", undefined, "main"),
    ];
    const first = pods.container("first", { script: "true", resources: { limits: { memory: "48Mi" } } });
    const { seen } = await environments(node, {
      container: { env },
      others: { other: { resources: { limits: { memory: "56Mi" } } } },
      spec: { initContainers: [first] },
    });

    checkSeen(seen, { OF_INIT: "48", OF_APP: "56", UNSET: String(await allocatableOf(node, "memory")) });
  });
});
