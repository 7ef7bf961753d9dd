import {
  pods,
  present,
  requiring,
  restartingPod,
  statusIn,
  useNode,
  type Pod,
  type TestNode,
  type TestPod,
} from "nodeproof";
import { CADVISOR } from "../support/scrapes.js";
import { expectNoLeak } from "./leaks.js";
import { FINE_HEAP_PROFILE, PROFILING } from "./readers/go-runtime.js";
import { BY_HTTP, BY_TCP, newSources, PATIENT_PROBE, remove, serverPod } from "./workloads.js";

/** The kubelet syncs a pod at most once a second, so many syncs take several pods. */
const SYNCED_PODS = 6;

async function comeAndGo(node: TestNode): Promise<void> {
  const sources = await newSources(node);
  const server = serverPod(sources, {
    readinessProbe: { ...PATIENT_PROBE, ...BY_HTTP },
    livenessProbe: { ...PATIENT_PROBE, ...BY_TCP },
    lifecycle: { preStop: BY_HTTP },
  });
  const job = pods.script("true", {
    name: "job",
    limits: { cpu: "500m", memory: "32Mi" },
    volumes: { scratch: { emptyDir: { medium: "Memory" } } },
    container: {
      volumeMounts: [{ name: "scratch", mountPath: "/scratch", subPath: "part" }],
      envFrom: [{ configMapRef: { name: sources } }],
    },
  });
  const [serving, finishing, dropped] = await Promise.all([
    node.submit(server),
    node.submit(job),
    node.submit(pods.idle()),
  ]);
  await Promise.all([serving.untilReady(), finishing.untilPhase("Succeeded"), dropped.untilRunning()]);
  await dropped.delete(0);
  await remove(node, [serving, finishing, dropped]);
}

async function failAndGo(node: TestNode): Promise<void> {
  const untilStuck = async (manifest: Pod, reason: string): Promise<TestPod> => {
    const pod = await node.submit(manifest);
    await pod.until(`has failed with ${reason}`, (state) => {
      const { state: now, lastState } = statusIn(state, "main") ?? {};
      return [state.status, now?.waiting, now?.terminated, lastState?.terminated].some(
        (each) => each?.reason === reason,
      );
    });
    return pod;
  };
  const probed = { livenessProbe: { ...PATIENT_PROBE, ...BY_TCP } };
  const failed = await Promise.all([
    untilStuck(pods.script("exit 1", { name: "crash", container: probed, spec: { restartPolicy: "Always" } }), "Error"),
    untilStuck(pods.idle({ name: "no-program", container: { command: ["/missing"] } }), "StartError"),
    untilStuck(restartingPod({ name: "no-image", container: { image: "missing.invalid/image" } }), "ErrImageNeverPull"),
    untilStuck(pods.idle({ name: "too-large", requests: { cpu: "100000" }, container: probed }), "OutOfcpu"),
  ]);
  await remove(node, failed);
}

async function workOn(node: TestNode, pod: TestPod, others: TestPod[]): Promise<void> {
  await Promise.all([pod.sh("true"), pod.logs(), node.summary(), node.get(CADVISOR), node.get("/pods")]);
  // The reader goes away while the kubelet still follows the log.
  const lines = pod.followLogs();
  present((await lines.next()).value, "the first line of the log");
  await lines.return(undefined);
  await Promise.all([pod, ...others].map((each) => each.resync()));
}

describe("Cost", () => {
  describe("the kubelet leaks nothing", () => {
    const node = useNode({ ...PROFILING, ...FINE_HEAP_PROFILE, labels: ["Slow"], estimate: 60, timeout: 600 });

    it("over rounds of pods that come and go", () => expectNoLeak(node, { round: () => comeAndGo(node), heapKiB: 8 }));

    it("over rounds of pods that fail", () => expectNoLeak(node, { round: () => failAndGo(node), heapKiB: 8 }));

    requiring({ kubelet: { syncFrequency: "1s" } }).it("over rounds of syncs, probes, execs and logs", async () => {
      const manifest = serverPod(await newSources(node), {
        readinessProbe: { ...PATIENT_PROBE, ...BY_HTTP },
        livenessProbe: { ...PATIENT_PROBE, ...BY_TCP },
      });
      const idle = Array.from({ length: SYNCED_PODS - 1 }, () => node.run(pods.idle()));
      const [pod, ...others] = await Promise.all([node.run(manifest), ...idle]);
      await pod.untilReady();
      await expectNoLeak(node, { round: () => workOn(node, pod, others), heapKiB: 4 });
    });
  });
});
