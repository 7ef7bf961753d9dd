import { awaitFile, loggedCgroup, podCgroup, requiring, restartContainer, useNode, type Requirements } from "nodeproof";
import { CPU_QUOTA } from "../../support/assumptions.js";
import { CGROUPS, SMOKE } from "../../support/labels.js";
import { expectCgroup, idleContainer, initContainer, podOf, sidecarContainer, sized, type Size } from "../sizes.js";
import { expectResized, LARGER, NO_SWAP, RESIZE, START } from "./resizing.js";

/** The sizes that one container has in turn. */
const JOURNEYS: Record<string, [Size[], Requirements?]> = {
  "raises and lowers a container's CPU": [
    [START, sized(["90m", "1200m"], ["8Mi", "48Mi"]), sized(["30m", "200m"], ["8Mi", "48Mi"])],
    SMOKE,
  ],
  "changes a request alone, and a limit alone": [
    [
      START,
      sized(["60m", "300m"], ["12Mi", "48Mi"]),
      sized(["30m", "300m"], ["12Mi", "48Mi"]),
      sized(["30m", "300m"], ["12Mi", "64Mi"]),
      sized(["30m", "400m"], ["12Mi", "64Mi"]),
    ],
    NO_SWAP,
  ],
  "lowers a memory limit that is not in use": [
    [START, sized(["60m", "300m"], ["4Mi", "32Mi"])],
    // The API server of 1.33 refuses that.
    { ...NO_SWAP, versions: "<1.33 || >=1.34" },
  ],
  "moves CPU and memory of a Guaranteed container in opposite directions": [
    [sized(["130m", "130m"], ["32Mi", "32Mi"]), sized(["100m", "100m"], ["40Mi", "40Mi"])],
    { assumes: { kubelet: { cpuManagerPolicy: "none", memoryManagerPolicy: "None" } } },
  ],
  "adds a CPU request and limit to a container that had none": [
    [{ requests: { memory: "8Mi" } }, { requests: { cpu: "60m", memory: "8Mi" }, limits: { cpu: "300m" } }],
  ],
};

describe("Resources", () => {
  describe("a resize in place", () => {
    // Without a quota the status keeps a container's old CPU limit, and nothing documents what it should show.
    const node = useNode({ ...RESIZE, ...CPU_QUOTA, access: "pods" });

    for (const [title, [[first = {}, ...later], requirements = {}]] of Object.entries(JOURNEYS)) {
      const labels = [...CGROUPS.labels, ...(requirements.labels ?? [])];
      requiring({ ...requirements, labels }).it(`${title}, with no restart`, async () => {
        const pod = await node.run(podOf([idleContainer("app", first)]));

        for (const size of later) {
          await pod.resize("app", size);
          await expectResized(node, pod, "app", size);
        }
      });
    }

    requiring({ versions: ">=1.33", labels: ["SidecarContainers"], ...NO_SWAP }).it(
      "changes a sidecar, and not the app container",
      async () => {
        const pod = await node.run(
          podOf([idleContainer("app", START)], { initContainers: [sidecarContainer("side", START)] }),
        );
        await pod.resize("side", LARGER);

        await expectResized(node, pod, "side", LARGER);
        await expectResized(node, pod, "app", START);
      },
    );

    for (const [resourceName, other] of [
      ["cpu", "memory"],
      ["memory", "cpu"],
    ] as const) {
      requiring(resourceName === "cpu" ? NO_SWAP : {}).it(
        `restarts only the container whose policy asks for that, and only for ${resourceName}`,
        async () => {
          const resizePolicy = [{ resourceName, restartPolicy: "RestartContainer" }];
          const containers = [{ ...idleContainer("app", START), resizePolicy }, idleContainer("neighbour", START)];
          const pod = await node.run(podOf(containers, { restartPolicy: "Always" }));
          const halfway = {
            requests: { ...START.requests, [other]: LARGER.requests?.[other] ?? "" },
            limits: { ...START.limits, [other]: LARGER.limits?.[other] ?? "" },
          };
          await pod.resize("app", halfway);
          await expectResized(node, pod, "app", halfway);

          await pod.resize("app", LARGER);
          await expectResized(node, pod, "app", LARGER, 1);
          await expectResized(node, pod, "neighbour", START);
        },
      );
    }

    requiring(NO_SWAP).it("reaches a container that has not started yet, and outlasts its restart", async () => {
      const initContainers = [initContainer("init", {}, awaitFile("/tmp/go"))];
      const pod = await node.submit(podOf([idleContainer("app", START)], { initContainers, restartPolicy: "Always" }));
      await pod.untilContainerRunning("init");
      await pod.resize("app", LARGER);
      await pod.exec(["touch", "/tmp/go"], "init");
      await pod.untilRunning();
      await expectResized(node, pod, "app", LARGER);

      await restartContainer(pod);
      await expectCgroup(node, "the restarted container", await loggedCgroup(pod), LARGER);
    });

    requiring({ access: "host", ...CGROUPS, ...NO_SWAP }).it("takes the pod's cgroup along, up and down", async () => {
      const pod = await node.run(podOf([idleContainer("app", START), idleContainer("neighbour", START)]));

      for (const [size, sum] of [
        [LARGER, sized(["150m", "700m"], ["20Mi", "112Mi"])],
        [sized(["30m", "100m"], ["12Mi", "64Mi"]), sized(["90m", "400m"], ["20Mi", "112Mi"])],
      ] as const) {
        await pod.resize("app", size);
        await expectResized(node, pod, "app", size);
        await expectCgroup(node, "the pod", await podCgroup(node, pod), sum);
      }
    });

    requiring({ access: "exclusive", labels: [...CGROUPS.labels, "Disruptive"] }).it(
      "is carried out when it was asked for while the kubelet was down, and outlasts a lost sandbox",
      async () => {
        const pod = await node.run(podOf([idleContainer("app", START)], { restartPolicy: "Always" }));
        await node.kubelet.stop();
        await pod.resize("app", LARGER);
        await node.kubelet.start();
        await expectResized(node, pod, "app", LARGER);

        await pod.loseSandbox();
        await pod.untilRestarted();
        await expectResized(node, pod, "app", LARGER, 1);
        await expectCgroup(node, "the pod", await podCgroup(node, pod), LARGER);
      },
    );
  });
});
