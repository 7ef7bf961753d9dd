import { eventually, expect, podCgroup, pods, requiring, uniqueName, useNode, type Pod } from "nodeproof";
import { CGROUPS, CONFORMANCE, RUNTIME } from "../support/labels.js";
import { admissionOf, createClass, runtimeClasses } from "../support/runtime-classes.js";
import { expectRefused, refusalOf, untilWarning } from "../support/starts.js";
import { MiB } from "../support/units.js";

/** The handler that containerd has in kind's nodes. */
const HANDLER = "runc";

describe("Containers", () => {
  const node = useNode({ versions: ">=1.18", labels: ["RuntimeClass", ...RUNTIME.labels] });

  function notFound(name: string): RegExp {
    return new RegExp(`\\b403\\b.*"${name}" not found`);
  }

  /** A pod that only its class brings to this node. */
  async function scheduledPod(fields: object = {}): Promise<Pod> {
    const scheduling = { nodeSelector: { "kubernetes.io/hostname": node.name }, tolerations: [{ operator: "Exists" }] };
    const runtimeClassName = await createClass(node, HANDLER, { scheduling, ...fields });
    return pods.guaranteed({ cpu: "100m", memory: "64Mi", spec: { runtimeClassName, nodeName: "" } });
  }

  requiring({ ...CONFORMANCE, access: "pods" }).it("refuses a pod whose RuntimeClass does not exist", async () => {
    const runtimeClassName = uniqueName("absent");

    expect(await refusalOf(node.submit(pods.idle({ spec: { runtimeClassName } })))).to.match(
      notFound(runtimeClassName),
    );
  });

  requiring(CONFORMANCE).it(
    "schedules and runs a pod by its RuntimeClass, and refuses others once that is deleted",
    async () => {
      const pod = await node.run(await scheduledPod());
      const { nodeName, overhead, runtimeClassName = "" } = (await pod.object()).spec ?? {};
      expect({ nodeName, overhead }).to.deep.equal({ nodeName: node.name, overhead: undefined });
      expect(await podCgroup(node, pod), "its cgroup").to.include({ memoryLimit: 64 * MiB });
      await node.api.delete(`${runtimeClasses(node)}/${runtimeClassName}`);

      await eventually("new pods are refused", async () =>
        expect(await admissionOf(node, runtimeClassName)).to.match(notFound(runtimeClassName)),
      );
      expect(await pod.sh("echo here"), "an exec in the pod that runs").to.equal("here");
    },
  );

  requiring({ labels: [...CGROUPS.labels, ...CONFORMANCE.labels, "PodOverhead"] }).it(
    "adds the overhead of a RuntimeClass to its pod's cgroup",
    async () => {
      const podFixed = { cpu: "150m", memory: "32Mi" };
      const pod = await node.run(await scheduledPod({ overhead: { podFixed } }));

      expect((await pod.object()).spec).to.deep.include({ nodeName: node.name, overhead: podFixed });
      expect(await podCgroup(node, pod), "its cgroup").to.include({ memoryLimit: 96 * MiB, cpuLimit: 0.25 });
    },
  );

  requiring({ labels: ["PodOverhead"] }).it("rejects a pod for whose overhead the node has no room", async () => {
    const runtimeClassName = await createClass(node, HANDLER, { overhead: { podFixed: { memory: "1Pi" } } });
    const pod = await node.submit(pods.idle({ requests: { memory: "16Mi" }, spec: { runtimeClassName } }));

    await expectRefused(pod, "main", "OutOfmemory", /memory/);
  });

  it("leaves a pod Pending, with a warning, when the runtime lacks the handler of its RuntimeClass", async () => {
    const runtimeClassName = await createClass(node, "no-such-handler");
    const pod = await node.submit(pods.idle({ spec: { runtimeClassName } }));
    await untilWarning(pod, "FailedCreatePodSandBox", /no-such-handler/);

    expect((await pod.status()).phase).to.equal("Pending");
  });
});
