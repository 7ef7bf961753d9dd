import { expect } from "chai";
import type { Pod } from "../../kube/objects.js";
import type { TestNode } from "../handles/test-node.js";
import { eventually } from "../waits/waits.js";
import { uniqueName } from "./manifests.js";

/** A file in the kubelet's folder of static pods. */
export interface StaticPod {
  /** The API path of its mirror pod. */
  path: string;
  write: (manifest: Pod) => Promise<void>;
  remove: () => Promise<unknown>;
  /** Waits until its mirror pod shows it running and passes the check. */
  untilMirrored: (check?: (mirror: Pod) => unknown) => Promise<Pod>;
}

/** Puts a manifest into the kubelet's folder of static pods. Needs `exclusive`. */
export async function writeStaticPod(node: TestNode, first: Pod): Promise<StaticPod> {
  const name = uniqueName("static");
  const file = `${String((await node.configz()).staticPodPath)}/${name}.json`;
  const path = `/api/v1/namespaces/${node.namespace}/pods/${name}-${node.name}`;
  const write = (manifest: Pod): Promise<void> =>
    node.writeFile(file, JSON.stringify({ ...manifest, metadata: { name, namespace: node.namespace } }));
  await write(first);
  return {
    path,
    write,
    remove: () => node.sh('rm "$1"', file),
    untilMirrored: (check) =>
      eventually(
        "the mirror pod shows the static pod running",
        async () => {
          const mirror = await node.api.get<Pod>(path);
          expect(mirror).to.have.nested.property("status.containerStatuses[0].state.running");
          check?.(mirror);
          return mirror;
        },
        // Some kubelets write a new mirror pod's status only with their sync of all pods, which takes up to 90 s.
        { within: 120 },
      ),
  };
}
