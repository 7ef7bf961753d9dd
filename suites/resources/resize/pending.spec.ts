import {
  allocatableOf,
  check,
  consistently,
  containerCgroup,
  endContainer,
  eventually,
  expect,
  holdMemory,
  pods,
  requiring,
  useNode,
  type TestPod,
} from "nodeproof";
import { CGROUPS } from "../../support/labels.js";
import { STATIC_MEMORY } from "../../support/static-policies.js";
import { MiB } from "../../support/units.js";
import { expectCgroup, idleContainer, podOf, sized, type Size } from "../sizes.js";
import { expectReported, expectResized, resizeState, RESIZE, RESIZE_GATE, START, untilResizeIs } from "./resizing.js";

const FITTING = { requests: { cpu: "60m", memory: "8Mi" } };

describe("Resources", () => {
  describe("a resize that cannot be had", () => {
    const node = useNode(RESIZE_GATE);

    async function expectUnchanged(pod: TestPod, size: Size): Promise<void> {
      const isUnchanged = (): Promise<void> => expectReported(pod, "app", size);
      await consistently("its status keeps the old size", isUnchanged, { until: () => pod.resync(), seconds: 1 });
      await expectCgroup(node, "the waiting container", await containerCgroup(pod), size);
      expect((await pod.containerStatus()).restartCount, "its restarts").to.equal(0);
    }

    async function askTooMuch(): Promise<TestPod> {
      const pod = await node.run(podOf([idleContainer("app", FITTING)], { restartPolicy: "Always" }));
      const cpu = String(Math.ceil(await allocatableOf(node, "cpu")) + 100);
      await pod.resize("app", { requests: { ...FITTING.requests, cpu } });
      await untilResizeIs(node, pod, "Infeasible");
      return pod;
    }

    // From 1.36 the API server refuses a resize beyond the node.
    describe("on this node", () => {
      useNode({ versions: ">=1.31 <1.36" });

      requiring({ ...RESIZE, access: "pods" }).it(
        "is Infeasible and changes nothing, until one that fits replaces it",
        async () => {
          const pod = await askTooMuch();
          await expectUnchanged(pod, FITTING);

          const fitting = { requests: { ...FITTING.requests, cpu: "90m" } };
          await pod.resize("app", fitting);
          await expectResized(node, pod, "app", fitting);
        },
      );

      it("is not applied when the container restarts", async () => {
        const pod = await askTooMuch();
        await expectCgroup(node, "the waiting container", await containerCgroup(pod), FITTING);
        await pod.sh("touch /first-run");
        await endContainer(pod);
        // By exec, since on 1.31 the status and the log of such a pod can lag by over a minute.
        await eventually("a new container runs", async () =>
          expect(await pod.sh("[ -e /first-run ] || echo new"), "its answer").to.equal("new"),
        );

        await expectCgroup(node, "the restarted container", await containerCgroup(pod), FITTING);
      });

      requiring({ versions: RESIZE.versions, labels: ["Disruptive"] }).it(
        "does not get the pod rejected when the kubelet restarts",
        async () => {
          const pod = await askTooMuch();
          await node.kubelet.restart();
          // Pods are admitted in the order of their creation, so this one shows that the first was judged.
          await node.run(pods.idle());

          expect((await pod.status()).phase).to.equal("Running");
          await untilResizeIs(node, pod, "Infeasible");
          await expectUnchanged(pod, FITTING);
        },
      );
    });

    requiring({ versions: RESIZE.versions }).it(
      "for now is Deferred, and is carried out when another pod makes room",
      async () => {
        const large = {
          requests: { cpu: "60m", memory: `${Math.floor((0.6 * (await allocatableOf(node, "memory"))) / MiB)}Mi` },
        };
        const [pod, other] = await Promise.all([
          node.run(podOf([idleContainer("app", FITTING)])),
          node.run(pods.idle(large)),
        ]);
        const wanted = { requests: { ...large.requests, cpu: "90m" } };
        await pod.resize("app", wanted);
        await untilResizeIs(node, pod, "Deferred");
        await expectUnchanged(pod, FITTING);

        await other.delete();
        await expectResized(node, pod, "app", wanted);
      },
    );

    requiring({ access: "pods", versions: ">=1.34", ...CGROUPS }).it(
      "without an OOM kill leaves the memory limit as it was",
      async () => {
        const pod = await node.run(podOf([idleContainer("app", START, holdMemory(32 * MiB))]));
        await eventually("the kubelet has measured the memory", async () =>
          expect((await pod.containerStats()).memory?.usageBytes ?? 0).to.be.above(32 * MiB),
        );
        await pod.resize("app", sized(["60m", "300m"], ["8Mi", "24Mi"]));
        await untilResizeIs(node, pod, "Error");

        await expectCgroup(node, "the waiting container", await containerCgroup(pod), START);
        expect(await pod.sh("grep -c ^dd /proc/[0-9]*/comm | grep -c :1"), "the processes that hold it").to.equal("1");
      },
    );

    requiring({
      versions: RESIZE.versions,
      needs: { cpus: 2 },
      kubelet: {
        cpuManagerPolicy: "static",
        cpuManagerPolicyOptions: null,
        kubeReserved: { cpu: "100m" },
        featureGates: { InPlacePodVerticalScalingExclusiveCPUs: false },
      },
    }).it("under the static CPU policy is Infeasible for a Guaranteed pod", async () => {
      const size = sized(["100m", "100m"], ["32Mi", "32Mi"]);
      const pod = await node.run(podOf([idleContainer("app", size)]));
      await pod.resize("app", sized(["1", "1"], ["32Mi", "32Mi"]));

      await untilResizeIs(node, pod, "Infeasible");
      await expectUnchanged(pod, size);
    });

    requiring({ ...RESIZE, kubelet: STATIC_MEMORY, labels: ["MemoryManager"] }).it(
      "under the Static memory policy is Infeasible for a Guaranteed pod",
      async () => {
        const size = sized(["100m", "100m"], ["32Mi", "32Mi"]);
        const pod = await node.run(podOf([idleContainer("app", size)]));
        await pod.resize("app", sized(["100m", "100m"], ["48Mi", "48Mi"]));

        const { status = {} } = await pod.until(
          "has an answer to its resize",
          ({ status = {} }) =>
            resizeState(status) === "Infeasible" || status.containerStatuses?.[0]?.resources?.limits?.memory !== "32Mi",
        );
        const answer = resizeState(status) === "Infeasible" ? "Infeasible" : "carried out";
        check("the resize of pinned memory", answer, (it) => it.to.equal("Infeasible"));
        await expectUnchanged(pod, size);
      },
    );
  });
});
