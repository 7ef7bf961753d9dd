import { expect } from "chai";
import { isFinal } from "../../kube/statuses.js";
import type { Pod } from "../../kube/objects.js";
import type { KubeletEndpoints } from "../../kubelet/endpoints.js";
import { eventually } from "../waits/waits.js";

interface SyncedPod {
  name: string;
  uid: string;
  object: () => Promise<Pod>;
  patch: (body: object) => Promise<Pod>;
}

const KEY = "nodeproof.test/resync";

/** The kubelet no longer syncs a pod that has ended or is being deleted. */
function isPastSyncs(pod: Pod): boolean {
  return Boolean(pod.metadata?.deletionTimestamp) || isFinal(pod);
}

/** Of the few fields that raise a pod's generation, a toleration of a taint that no node has changes nothing else. */
async function untilNextSyncBegins(pod: SyncedPod, { metadata, spec }: Pod): Promise<Pod> {
  const toleration = { key: KEY, operator: "Exists", effect: "NoExecute", tolerationSeconds: metadata?.generation };
  const tolerations = [...(spec?.tolerations ?? []).filter(({ key }) => key !== KEY), toleration];
  const generation = (await pod.patch({ spec: { tolerations } })).metadata?.generation ?? 0;
  return eventually(`the kubelet syncs ${pod.name}`, async () => {
    const now = await pod.object();
    if (!isPastSyncs(now)) expect(now.status?.observedGeneration, "its observed generation").to.be.at.least(generation);
    return now;
  });
}

async function untilChangeIsReceived(pod: SyncedPod, kubelet: KubeletEndpoints): Promise<void> {
  const mark = new Date().toISOString();
  await pod.patch({ metadata: { annotations: { [KEY]: mark } } });
  await eventually(`the kubelet has the change of ${pod.name}`, async () => {
    const { items } = JSON.parse(await kubelet.text("/pods")) as { items: Pod[] | null };
    const held = items?.find(({ metadata }) => metadata?.uid === pod.uid)?.metadata?.annotations?.[KEY] ?? "";
    // A later mark stands for this one too.
    if (held < mark && !isPastSyncs(await pod.object())) expect.fail("its /pods has an older state");
  });
}

/** Makes the kubelet sync a pod, and waits for the best evidence of it that this kubelet gives. */
export async function resync(pod: SyncedPod, kubelet: KubeletEndpoints): Promise<void> {
  const before = await pod.object();
  if (isPastSyncs(before)) return;
  if (!before.status?.observedGeneration) return untilChangeIsReceived(pod, kubelet);
  // The status is written as a sync begins, and a pod's syncs do not overlap. So the second shows that the first is over.
  const between = await untilNextSyncBegins(pod, before);
  if (!isPastSyncs(between)) await untilNextSyncBegins(pod, between);
}
