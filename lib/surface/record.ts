import { expect } from "chai";
import { KubeletError } from "../base/errors.js";
import { ApiError } from "../kube/api-error.js";
import { CLOCK_FIELDS } from "../kubelet/clocks.js";
import type { MetricsEndpoint } from "../kubelet/endpoints.js";
import type { Access } from "../model/access.js";
import type { Surface } from "../model/results.js";
import { uniteSurfaces } from "../model/surface.js";
import { DeadlineError } from "../sdk/declare/failures.js";
import { familyShapes, fieldTypes, flatten } from "./shapes.js";
import { ON_REQUEST, stableSurface, withoutHistory } from "./stable.js";
import { startReferenceWorkload } from "./workload.js";
import type { TestNode } from "../sdk/handles/test-node.js";
import type { TestPod } from "../sdk/handles/test-pod.js";
import { consistently } from "../sdk/waits/holds.js";
import { eventually } from "../sdk/waits/waits.js";

const ENDPOINTS: MetricsEndpoint[] = [
  "/metrics",
  "/metrics/cadvisor",
  "/metrics/probes",
  "/metrics/resource",
  "/metrics/resource/v1alpha1",
  "/metrics/slis",
];

/** One field from each of the kubelet's collectors that take their time. */
const SLOW_FIELDS = [
  "pods[].network",
  "pods[].containers[].cpu.usageNanoCores",
  "pods[].containers[].rootfs.usedBytes",
  "pods[].containers[].logs.usedBytes",
];

async function readSummary(node: TestNode, pod: TestPod): Promise<Surface["summary"]> {
  const summary = await node.summary();
  return fieldTypes({ ...summary, pods: summary.pods.filter(({ podRef }) => podRef.uid === pod.uid) });
}

async function readSurface(node: TestNode, pod: TestPod, access: Access): Promise<Surface> {
  const metrics: Surface["metrics"] = {};
  for (const endpoint of ENDPOINTS) {
    try {
      const families = [...(await node.metrics(endpoint)).families.values()];
      metrics[endpoint] = familyShapes(access === "exclusive" ? families : withoutHistory(families, pod.namespace));
    } catch (error) {
      // The kubelet does not serve this endpoint, which is part of its surface.
      if (!(error instanceof KubeletError)) throw error;
    }
  }
  return stableSurface({ metrics, summary: await readSummary(node, pod), config: {} });
}

/** A kubelet that never reports one of the fields has a surface too: one without it. */
async function untilMeasured(node: TestNode, pod: TestPod, access: Access): Promise<void> {
  const fields = [...SLOW_FIELDS, access === "exclusive" ? "pods[].volume[].pvcRef" : "pods[].volume[].usedBytes"];
  const check = async (): Promise<unknown> => expect(await readSummary(node, pod)).to.include.keys(fields);
  await eventually("the reference pod has been measured", check, { within: 45 }).catch((error: unknown) => {
    if (!(error instanceof DeadlineError)) throw error;
  });
}

/** Gives their first series to the families that wait for a request, and returns the paths that answered. */
async function ask(node: TestNode): Promise<string[]> {
  const asked: string[] = [];
  for (const path of Object.keys(ON_REQUEST)) {
    try {
      await node.get(path);
      asked.push(path);
    } catch (error) {
      if (!(error instanceof KubeletError || error instanceof ApiError)) throw error;
    }
  }
  return asked;
}

/** The kubelet's own defaults, which the fast clocks would hide. */
async function readDefaults(node: TestNode): Promise<Surface["config"]> {
  const ownClocks = Object.fromEntries(CLOCK_FIELDS.map((field) => [field, null]));
  if (!node.realTime) await node.kubelet.reconfigure({ kubelet: ownClocks });
  return flatten(await node.configz());
}

/** Records what a kubelet exposes under the reference workload. With exclusive access it has just been restarted. */
export async function recordSurface(node: TestNode, access: Access): Promise<Surface> {
  const pod = await startReferenceWorkload(node, access);
  const read = (): Promise<Surface> =>
    eventually("the kubelet answers on every endpoint", () => readSurface(node, pod, access));
  await untilMeasured(node, pod, access);
  const asked = await ask(node);
  // Some families count requests, so they exist only after a first reading. Others come with a pass of housekeeping.
  const isRunning = async (): Promise<unknown> => expect((await pod.status()).phase).to.equal("Running");
  const [first] = await Promise.all([
    read(),
    consistently("the reference pod keeps running", isRunning, { seconds: node.periods.housekeeping }),
  ]);
  const seen = uniteSurfaces(first, await read());
  return stableSurface({ ...seen, asked, config: await readDefaults(node) });
}
