import {
  check,
  consistently,
  eventually,
  expect,
  isReady,
  pods,
  present,
  requiring,
  restartingPod,
  sidecar,
  statusIn,
  uniqueName,
  untilContainersWith,
  useNode,
  writeStaticPod,
  type ContainerStatus,
  type Pod,
  type StaticPod,
} from "nodeproof";
import { bareId } from "../support/container-id.js";
import { kubeletPods } from "../support/kubelet-pods.js";
import { untilReadmitted } from "../support/kubelet-restart.js";
import { CONFORMANCE } from "../support/labels.js";
import { PATIENT } from "../support/manifests.js";
import { QUICK_SYNC } from "./requirements.js";

/** CRI's RemoveContainer as one gRPC frame, whose only field is an id of 64 characters. `ctr` would go behind CRI's back. */
const REMOVE_CONTAINER = `
  printf '\\000\\000\\000\\000\\102\\012\\100%s' "$1" | curl --silent --show-error --noproxy '*' --http2-prior-knowledge \\
    --unix-socket /run/containerd/containerd.sock --header 'content-type: application/grpc' --data-binary @- \\
    --output /dev/null http://localhost/runtime.v1.RuntimeService/RemoveContainer
  [ -z "$(ctr --namespace k8s.io containers list --quiet "id==$1")" ]`;

function statusOf(pod: Pod, container: string): ContainerStatus {
  return present(statusIn(pod, container), `the status of ${container}`);
}

describe("StaticPods", () => {
  describe("across a restart of the kubelet", () => {
    const node = useNode({ ...QUICK_SYNC, labels: ["Disruptive"] });

    const untilReadyMirror = (file: StaticPod): Promise<Pod> =>
      file.untilMirrored((mirror) => expect(isReady(mirror), "whether it is ready").to.equal(true));

    /** The mirror pod keeps the last kubelet's status, so this waits for the new one's, and for a later pod's to be written. */
    async function untilReportedAgain(file: StaticPod, { metadata }: Pod): Promise<Pod> {
      await eventually("the kubelet has a status for it", async () => {
        const own = (await kubeletPods(node)).find((pod) => pod.metadata?.name === metadata?.name);
        expect(own?.status?.containerStatuses ?? []).to.have.lengthOf(1);
      });
      await untilReadmitted(node);
      return file.untilMirrored();
    }

    async function removeWhileStopped(pod: Pod, container: string): Promise<void> {
      await node.kubelet.stop();
      await node.sh(REMOVE_CONTAINER, bareId(statusOf(pod, container).containerID));
      await node.kubelet.start();
    }

    requiring(CONFORMANCE).it("leaves a pod with probes in its container, started and ready", async () => {
      const probe = { tcpSocket: { port: 8080 }, periodSeconds: 1, timeoutSeconds: 30, ...PATIENT };
      const file = await writeStaticPod(
        node,
        restartingPod({ first: "httpd -p 8080 -h /tmp", container: { startupProbe: probe, readinessProbe: probe } }),
      );
      const before = await untilReadyMirror(file);
      await node.kubelet.restart();
      await untilReportedAgain(file, before);
      const after = await untilReadyMirror(file);

      const { containerID } = statusOf(before, "main");
      expect(statusOf(after, "main")).to.include({ containerID, restartCount: 0, started: true, ready: true });
      expect(after.metadata?.uid, "its mirror pod").to.equal(before.metadata?.uid);
    });

    requiring({ ...CONFORMANCE, versions: ">=1.21" }).it(
      "runs no container again when the init container was removed from the runtime",
      async () => {
        const path = await node.scratchFolder();
        const init = pods.container("init", {
          script: "echo run >>/out/runs",
          volumeMounts: [{ name: "out", mountPath: "/out" }],
        });
        const file = await writeStaticPod(
          node,
          restartingPod({ volumes: { out: { hostPath: { path } } }, spec: { initContainers: [init] } }),
        );
        const before = await untilReadyMirror(file);
        await removeWhileStopped(before, "init");
        await untilReportedAgain(file, before);

        const isUntouched = async (): Promise<void> => {
          const { containerID, state } = statusOf(await node.api.get<Pod>(file.path), "main");
          expect(containerID, "its container").to.equal(statusOf(before, "main").containerID);
          expect(state).to.have.property("running");
        };
        await consistently("the pod is left as it is", isUntouched, { seconds: 2 * node.periods.sync });
        expect(await node.readFile(`${path}/runs`), "the init container's runs").to.equal("run");
      },
    );

    requiring({ ...CONFORMANCE, versions: ">=1.29" }).it(
      "starts a sidecar again that was removed from the runtime",
      async () => {
        const marker = uniqueName("sidecar");
        const initContainers = [sidecar("sidecar", { script: `# ${marker}\ntrap 'exit 0' TERM; sleep 3600 & wait` })];
        const file = await writeStaticPod(node, restartingPod({ spec: { initContainers } }));
        const before = await untilReadyMirror(file);
        await removeWhileStopped(before, "sidecar");
        const after = await untilReportedAgain(file, before);
        expect(statusOf(after, "main").containerID, "its container").to.equal(statusOf(before, "main").containerID);

        await eventually("a new sidecar runs in a ready pod", async () => {
          const mirror = await node.api.get<Pod>(file.path);
          const { state = {}, containerID } = statusOf(mirror, "sidecar");
          check("the sidecar's state", Object.keys(state).join(), (it) => it.to.equal("running"));
          expect(containerID).to.not.equal(statusOf(before, "sidecar").containerID);
          expect(isReady(mirror), "whether it is ready").to.equal(true);
        });
        await untilContainersWith(node, marker, 1);
      },
    );

    it("follows files that were edited and removed while it was down", async () => {
      const [old, next, dropped] = [uniqueName("old"), uniqueName("next"), uniqueName("dropped")];
      const marked = (marker: string): Pod => restartingPod({ first: `# ${marker}` });
      const [edited, removed] = [await writeStaticPod(node, marked(old)), await writeStaticPod(node, marked(dropped))];
      for (const file of [edited, removed]) await file.untilMirrored();
      for (const marker of [old, dropped]) await untilContainersWith(node, marker, 1);
      await node.kubelet.stop();
      await edited.write(marked(next));
      await removed.remove();
      await node.kubelet.start();

      await edited.untilMirrored(({ spec }) => expect(spec?.containers[0]?.command?.join()).to.include(next));
      await untilContainersWith(node, next, 1);
      for (const marker of [old, dropped]) await untilContainersWith(node, marker, 0);
      await eventually("the mirror of the removed pod is gone", async () =>
        expect((await node.api.find<Pod>(removed.path))?.metadata?.uid).to.equal(undefined),
      );
    });
  });
});
