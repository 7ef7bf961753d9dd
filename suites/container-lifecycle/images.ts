import { eventually, expect, pods, present, type TestNode, type TestPod } from "nodeproof";
import { MISSING_IMAGE } from "../support/journaled.js";

/** The name under which this cluster has the workload. */
export function workloadImage(node: TestNode): string {
  return present(node.prepare(pods.idle()).spec?.containers[0]?.image, "the workload's image");
}

/** Changes the images of some containers, by their names, in one request. */
export async function setImages(pod: TestPod, images: Record<string, string>): Promise<void> {
  const { spec } = await pod.object();
  const operations = (["initContainers", "containers"] as const).flatMap((list) =>
    (spec?.[list] ?? []).flatMap(({ name }, index) =>
      name in images ? [{ op: "replace", path: `/spec/${list}/${index}/image`, value: images[name] }] : [],
    ),
  );
  expect(operations.length, "the containers to change").to.equal(Object.keys(images).length);
  await pod.patch(operations, { type: "json" });
}

/** Whether the kubelet has tried to start a container, or one of this list of the pod's, from the missing image. */
export async function hasAskedForMissingImage(pod: TestPod, list = ""): Promise<boolean> {
  return (await pod.events()).some(
    ({ message, involvedObject: { fieldPath = "" } }) => message?.includes(MISSING_IMAGE) && fieldPath.includes(list),
  );
}

export function untilAskedForMissingImage(pod: TestPod): Promise<unknown> {
  const hasAsked = async (): Promise<unknown> =>
    expect(await hasAskedForMissingImage(pod), "whether an event names it").to.equal(true);
  return eventually("the kubelet asks for the missing image", hasAsked);
}
