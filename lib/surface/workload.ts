import { expect } from "chai";
import type { Access } from "../model/access.js";
import { claimLocalVolume } from "../sdk/workloads/local-volume.js";
import { pods } from "../sdk/workloads/pods.js";
import type { TestNode } from "../sdk/handles/test-node.js";
import type { TestPod } from "../sdk/handles/test-pod.js";
import { eventually } from "../sdk/waits/waits.js";

// Stored surfaces are compared with new ones, so whatever is taken from this workload shows as a loss.

/** Takes one pod through its whole life, for the series that only an ending creates. */
async function passThrough(node: TestNode): Promise<void> {
  const pod = await node.submit(pods.script("echo done", { name: "passing", volumes: { scratch: {} } }));
  await pod.untilPhase("Succeeded");
  await pod.delete();
  await pod.untilGone();
}

/** Makes a pod fail to start. The series of errors would otherwise be there only by chance. */
async function failToStart(node: TestNode): Promise<void> {
  const pod = await node.submit(pods.idle({ name: "failing", container: { image: "nodeproof/absent" } }));
  await eventually("a pod fails for want of its image", async () =>
    expect((await pod.containerStatus()).state?.waiting?.reason).to.equal("ErrImageNeverPull"),
  );
}

/** A pod with volumes, probes, limits, logs and disk writes. */
async function startLastingPod(node: TestNode, access: Access): Promise<TestPod> {
  // A claim needs a volume, which is no object of a namespace.
  const claimed = access === "exclusive" ? { persistentVolumeClaim: { claimName: await claimLocalVolume(node) } } : {};
  const probe = { exec: { command: ["true"] }, periodSeconds: 1, timeoutSeconds: 30 };
  const pod = await node.run(
    pods.idle({
      name: "reference",
      first:
        "echo started; for file in /tmp/file /scratch/file /claimed/file; do dd if=/dev/zero of=$file bs=4k count=4 conv=fsync; done",
      requests: { cpu: "10m", memory: "16Mi" },
      limits: { cpu: "500m", memory: "64Mi" },
      volumes: { scratch: {}, claimed },
      container: { startupProbe: probe, readinessProbe: probe, livenessProbe: probe },
    }),
  );
  // Before its claim, which some kubelets cannot unmount once it is being deleted.
  node.defer(() => pod.delete().then(() => pod.untilGone()));
  await eventually("the reference pod is ready", async () =>
    expect((await pod.containerStatus()).ready).to.equal(true),
  );
  await Promise.all([pod.logs(), pod.sh("true")]);
  return pod;
}

/** Starts the reference workload, and returns the pod of it that keeps running. */
export async function startReferenceWorkload(node: TestNode, access: Access): Promise<TestPod> {
  const [pod] = await Promise.all([startLastingPod(node, access), passThrough(node), failToStart(node)]);
  return pod;
}
