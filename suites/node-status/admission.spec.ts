import {
  allocatableOf,
  check,
  checkEach,
  eventually,
  expect,
  pods,
  requiring,
  sidecar,
  useNode,
  type Pod,
  type Requirements,
  type TestPod,
} from "nodeproof";
import { OWN_RESOURCES, STORAGE_ISOLATION } from "../support/assumptions.js";
import { CONFORMANCE, SMOKE } from "../support/labels.js";
import { checkRefusalIsShown, verdictOn } from "../support/starts.js";

const TOO_MUCH = { cpu: "10000", memory: "1Pi", "ephemeral-storage": "1Ei" };
const PORT_TAKEN = /^(NodePorts|PodFitsHostPorts)$/;
const NO_SUCH_LABEL = "nodeproof.test/absent";

const tooLarge = { resources: { requests: { memory: TOO_MUCH.memory } } };
const absentLabel = { nodeSelectorTerms: [{ matchExpressions: [{ key: NO_SUCH_LABEL, operator: "Exists" }] }] };
const otherName = {
  nodeSelectorTerms: [{ matchFields: [{ key: "metadata.name", operator: "In", values: ["other"] }] }],
};

function requiringNode(selector: { nodeSelectorTerms: object[] }): Pod {
  return pods.idle({
    spec: { affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: selector } } },
  });
}

/** Each is bound to the node, so that only the kubelet judges it. */
const REJECTED: { what: string; manifest: Pod; reason: RegExp; requirements?: Requirements }[] = [
  ...Object.entries(TOO_MUCH).map(([resource, quantity]) => ({
    what: `that requests more ${resource} than the node has`,
    manifest: pods.idle({ requests: { [resource]: quantity } }),
    reason: new RegExp(`^OutOf${resource}$`),
    requirements: { memory: SMOKE, "ephemeral-storage": STORAGE_ISOLATION }[resource],
  })),
  {
    what: "whose init container does not fit",
    manifest: pods.idle({ spec: { initContainers: [pods.container("init", { script: "true", ...tooLarge })] } }),
    reason: /^OutOfmemory$/,
  },
  {
    what: "whose sidecar does not fit",
    manifest: pods.idle({ spec: { initContainers: [sidecar("sidecar", tooLarge)] } }),
    reason: /^OutOfmemory$/,
    requirements: { versions: ">=1.29" },
  },
  {
    what: "whose node selector does not match",
    manifest: pods.idle({ spec: { nodeSelector: { [NO_SUCH_LABEL]: "set" } } }),
    reason: /^(NodeAffinity|MatchNodeSelector)$/,
  },
  {
    what: "whose required node affinity does not match",
    manifest: requiringNode(absentLabel),
    reason: /^(NodeAffinity|MatchNodeSelector)$/,
  },
  {
    what: "whose required node affinity names another node",
    manifest: requiringNode(otherName),
    reason: /^(NodeAffinity|MatchNodeSelector)$/,
  },
  {
    what: "that is labelled for another operating system",
    manifest: pods.idle({ labels: { "kubernetes.io/os": "windows" } }),
    reason: /^PodOSSelectorNodeLabelDoesNotMatch$/,
    requirements: { versions: ">=1.23" },
  },
];

/** Waits for the kubelet's answer: "admitted", or the reason of a rejection that created no container. */
async function admissionOf(pod: TestPod): Promise<string> {
  const { verdict, hasContainer } = await verdictOn(pod);
  return hasContainer ? "admitted" : verdict;
}

describe("NodeStatus", () => {
  describe("admission", () => {
    const node = useNode({ access: "pods" });
    const verdictFor = async (manifest: Pod): Promise<string> => admissionOf(await node.submit(manifest));

    for (const { what, manifest, reason, requirements = {} } of REJECTED) {
      requiring(requirements).it(`rejects a pod ${what}`, async () => {
        const pod = await node.submit(manifest);

        expect(await admissionOf(pod)).to.match(reason);
        await checkRefusalIsShown(pod, "main", /./);
      });
    }

    it("admits a pod whose required node affinity matches the node's labels, or its name", async () => {
      const terms = [
        { matchExpressions: [{ key: "kubernetes.io/os", operator: "In", values: ["linux"] }] },
        { matchFields: [{ key: "metadata.name", operator: "In", values: [node.name] }] },
      ];

      for (const term of terms)
        expect(
          await verdictFor(requiringNode({ nodeSelectorTerms: [term] })),
          `under ${Object.keys(term).join()}`,
        ).to.equal("admitted");
    });

    requiring({ versions: ">=1.24", ...CONFORMANCE }).it(
      "rejects a pod for Windows, and admits one for Linux",
      async () => {
        // The API server refuses Linux's security fields in a pod for Windows.
        const windows = pods.idle({ spec: { os: { name: "windows" }, securityContext: { runAsNonRoot: true } } });

        expect(await admissionOf(await node.submit(windows, { restricted: false }))).to.equal("PodOSNotSupported");
        expect(await verdictFor(pods.idle({ spec: { os: { name: "linux" } } }))).to.equal("admitted");
      },
    );

    requiring(OWN_RESOURCES).it("keeps the QoS class in the status of a pod that it rejects", async () => {
      const rejected = {
        Burstable: await node.submit(pods.idle({ requests: { cpu: TOO_MUCH.cpu } })),
        Guaranteed: await node.submit(pods.guaranteed({ cpu: TOO_MUCH.cpu })),
      };
      const classes: [string, string | undefined][] = [];
      for (const [wanted, pod] of Object.entries(rejected)) {
        expect(await admissionOf(pod)).to.equal("OutOfcpu");
        classes.push([wanted, (await pod.status()).qosClass]);
      }

      checkEach(classes, ([wanted, seen]) => check("the rejected pod's QoS class", seen, (it) => it.to.equal(wanted)));
    });

    requiring({ access: "host" }).it("rejects a pod whose host port is taken for its protocol", async () => {
      // Below the ranges of node ports and of the kernel's own choice.
      const withPort = (protocol: string): Pod =>
        pods.idle({ container: { ports: [{ containerPort: 80, hostPort: 29417, protocol }] } });
      await node.run(withPort("TCP"));

      expect(await verdictFor(withPort("TCP"))).to.match(PORT_TAKEN);
      expect(await verdictFor(withPort("UDP"))).to.equal("admitted");
    });

    requiring({ access: "host" }).it("admits pods that take one host port on different addresses", async () => {
      const withAddress = (hostIP?: string): Pod =>
        pods.idle({ container: { ports: [{ containerPort: 80, hostPort: 29416, hostIP }] } });
      await node.run(withAddress("127.0.0.1"));

      expect(await verdictFor(withAddress("127.0.0.2")), "on another address").to.equal("admitted");
      expect(await verdictFor(withAddress()), "on every address").to.match(PORT_TAKEN);
    });

    requiring({ access: "exclusive" }).it("counts a running pod's requests until the pod is gone", async () => {
      const large = pods.idle({
        requests: { memory: String(Math.floor(0.6 * (await allocatableOf(node, "memory")))) },
      });
      const first = await node.run(large);
      expect(await verdictFor(large)).to.equal("OutOfmemory");
      await first.delete();
      await first.untilGone();

      expect(await verdictFor(large)).to.equal("admitted");
    });

    requiring({ access: "exclusive" }).it("rejects the pod that would exceed maxPods", async () => {
      const living = `spec.nodeName=${node.name},status.phase!=Succeeded,status.phase!=Failed`;
      const others = await node.api.list<Pod>(`/api/v1/pods?fieldSelector=${encodeURIComponent(living)}`);
      await node.kubelet.reconfigure({ kubelet: { maxPods: others.length + 1 } });
      await eventually("the node has room for one more pod", async () =>
        expect(await allocatableOf(node, "pods")).to.equal(others.length + 1),
      );
      await node.run(pods.idle());

      expect(await verdictFor(pods.idle())).to.equal("OutOfpods");
    });
  });
});
