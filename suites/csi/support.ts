import { pods, uniqueName, type Pod, type Requirements, type TestNode } from "nodeproof";
import { QUICK_SYNCS } from "../support/drivers.js";

/** Inline volumes, fsGroup policies, tokens and expansion are all stable from this release on. */
export const CSI = { versions: ">=1.25", ...QUICK_SYNCS } satisfies Requirements;

export const STAGE = "NodeStageVolume";
export const UNSTAGE = "NodeUnstageVolume";
export const PUBLISH = "NodePublishVolume";
export const UNPUBLISH = "NodeUnpublishVolume";

/** An idle pod with a volume at /data. */
export function podWith(data: object, first?: string): Pod {
  return pods.idle({ volumes: { data }, first });
}

/** An idle pod with a block volume at /dev/data. */
export function podWithDevice(data: object): Pod {
  const container = { volumeMounts: [], volumeDevices: [{ name: "data", devicePath: "/dev/data" }] };
  return pods.idle({ volumes: { data }, container });
}

export function idOf(claim: { persistentVolumeClaim: { claimName: string } }): string {
  return claim.persistentVolumeClaim.claimName;
}

/** Creates a Secret with one key, and gives a reference to it. */
export async function secretWith(node: TestNode, key: string): Promise<{ name: string; namespace: string }> {
  const name = uniqueName("secret");
  const stringData = { [key]: `the value of ${key}` };
  await node.create(`/api/v1/namespaces/${node.namespace}/secrets`, { metadata: { name }, stringData });
  return { name, namespace: node.namespace };
}
