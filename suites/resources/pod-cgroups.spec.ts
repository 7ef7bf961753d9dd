import {
  containerCgroup,
  endContainer,
  eventually,
  expect,
  findPodCgroup,
  podCgroup,
  requiring,
  useNode,
  type Container,
  type Requirements,
  type TestPod,
} from "nodeproof";
import { CGROUPS, CONFORMANCE } from "../support/labels.js";
import {
  expectCgroup,
  idleContainer,
  initContainer,
  podOf,
  sidecarContainer,
  sized,
  SIZES,
  type Size,
} from "./sizes.js";

const SMALL = sized(["30m", "200m"], ["4Mi", "24Mi"]);

interface Sum {
  requirements?: Requirements;
  containers: Container[];
  initContainers?: Container[];
  pod: Size;
}

const SUMS: Record<string, Sum> = {
  "the sum of its app containers, or its largest init container where that is more": {
    containers: [idleContainer("one", SMALL), idleContainer("two", SMALL)],
    initContainers: [initContainer("init", sized(["90m", "300m"], ["4Mi", "64Mi"]))],
    pod: sized(["90m", "400m"], ["8Mi", "64Mi"]),
  },
  "each sidecar on top of its app containers and of the init containers that follow it": {
    requirements: { versions: ">=1.29", labels: ["SidecarContainers"] },
    containers: [idleContainer("app", SMALL)],
    initContainers: [sidecarContainer("side", SMALL), initContainer("init", sized(["60m", "100m"], ["4Mi", "40Mi"]))],
    pod: sized(["90m", "400m"], ["8Mi", "64Mi"]),
  },
  "no limit that one of its app containers lacks": {
    containers: [idleContainer("one", SMALL), idleContainer("two", { limits: { memory: "24Mi" } })],
    pod: { requests: { cpu: "30m" }, limits: { memory: "48Mi" } },
  },
  "no limit that an init container lacks": {
    containers: [idleContainer("app", SMALL)],
    initContainers: [initContainer("init", { requests: { cpu: "30m" }, limits: { cpu: "200m" } })],
    pod: { requests: { cpu: "30m" }, limits: { cpu: "200m" } },
  },
};

describe("Resources", () => {
  const node = useNode({ assumes: { kubelet: { cgroupsPerQOS: true } }, access: "host", ...CGROUPS });

  function untilRemoved(pod: TestPod): Promise<unknown> {
    return eventually(`the cgroup of ${pod.name} is gone`, async () =>
      expect(await findPodCgroup(node, pod), "the cgroup").to.equal(undefined),
    );
  }

  for (const [qosClass, size] of Object.entries(SIZES)) {
    requiring(CONFORMANCE).it(
      `makes the cgroup of a ${qosClass} pod under its class, and removes it with the pod`,
      async () => {
        const pod = await node.run(podOf([idleContainer("app", size)]));
        const cgroup = await podCgroup(node, pod);
        expect(cgroup.qosClass, "the class that it is under").to.equal(qosClass);
        await expectCgroup(node, "the pod", cgroup, size);

        await pod.delete();
        await untilRemoved(pod);
      },
    );
  }

  it("removes the cgroup of a pod that has ended and is not deleted", async () => {
    const pod = await node.run(podOf([idleContainer("app", SMALL)]));
    await podCgroup(node, pod);
    await endContainer(pod);

    await pod.untilPhase("Succeeded");
    await untilRemoved(pod);
  });

  for (const [what, { requirements = {}, containers, initContainers, pod: size }] of Object.entries(SUMS)) {
    requiring(requirements).it(`gives a pod's cgroup ${what}`, async () => {
      const pod = await node.run(podOf(containers, { initContainers }));

      await expectCgroup(node, "the pod", await podCgroup(node, pod), size);
    });
  }

  describe("across a restart of the kubelet", () => {
    useNode({ access: "exclusive", labels: ["Disruptive"] });

    it("keeps a running pod's cgroup, and removes that of a pod that was deleted meanwhile", async () => {
      const run = (): Promise<TestPod> => node.run(podOf([idleContainer("app", SMALL)]));
      const [kept, deleted] = await Promise.all([run(), run()]);
      await podCgroup(node, deleted);
      await node.kubelet.stop();
      await deleted.delete(0);
      await node.kubelet.start();

      await untilRemoved(deleted);
      await expectCgroup(node, "the pod", await podCgroup(node, kept), SMALL);
      await expectCgroup(node, "the container", await containerCgroup(kept), SMALL);
      expect((await kept.containerStatus()).state, "the container's state").to.have.property("running");
    });

    it("gives a pod that has lost its sandbox the same cgroups again", async () => {
      const pod = await node.run(podOf([idleContainer("app", SMALL)], { restartPolicy: "Always" }));
      await pod.loseSandbox();
      await pod.untilRestarted();

      await expectCgroup(node, "the pod", await podCgroup(node, pod), SMALL);
      await expectCgroup(node, "the container", await containerCgroup(pod), SMALL);
    });
  });
});
