import { AWAIT_IDLE, expect, pods, type Pod, type PodOptions, type TestNode, type TestPod } from "nodeproof";
import { filesIn, foldersOf, inFolders, textsOf } from "./files.js";
import { fieldItem, FIRST, keyVolumes, MEMORY, SECOND, type KeyVolumes } from "./sources.js";
import { untilRefreshed } from "./waits.js";

const NOTE = "written by the pod";
const WRITABLE = ["/disk", "/memory", "/disk-part", "/memory-part"];

/** A running pod with every kind of volume that the kubelet makes by itself, each with a file in it. */
export interface EveryKind {
  pod: TestPod;
  keys: KeyVolumes;
  /** Asserts that the pod sees all the files that it had at first. */
  expectIntact: () => Promise<void>;
  /** Edits every source, and waits until the pod sees that. */
  expectFollowsEdits: () => Promise<unknown>;
}

function textsAt(edition: string, keys: KeyVolumes): Record<string, string> {
  return {
    ...inFolders([...WRITABLE, "/disk/part", "/memory/part"], { note: NOTE }),
    ...inFolders([...keys.folders, "/downward"], { key: edition }),
  };
}

/** The volumes and mounts of `pods.idle` for that pod, with a subPath of each emptyDir. */
function manifestOf(keys: KeyVolumes, options: PodOptions & { first?: string }): Pod {
  const downward = { downwardAPI: { items: [fieldItem("key", "metadata.labels['edition']")] } };
  const volumes = { disk: {}, memory: MEMORY, downward, ...keys.volumes };
  const volumeMounts = [
    ...Object.keys(volumes).map((name) => ({ name, mountPath: `/${name}` })),
    ...["disk", "memory"].map((name) => ({ name, mountPath: `/${name}-part`, subPath: "part" })),
  ];
  const container = { ...options.container, volumeMounts };
  return pods.idle({ name: "every-kind", labels: { edition: FIRST }, ...options, volumes, container });
}

export async function runEveryKind(node: TestNode, options: PodOptions & { first?: string } = {}): Promise<EveryKind> {
  const keys = keyVolumes(node);
  await keys.create({ key: FIRST });
  const pod = await node.run(manifestOf(keys, options));
  const folders = [...WRITABLE, "/downward", ...foldersOf(keys.volumes)];
  // By exec, because a container that restarts would write them again.
  await pod.sh(`${AWAIT_IDLE}; for folder in ${WRITABLE.join(" ")}; do printf '${NOTE}' >$folder/note; done`);
  return {
    pod,
    keys,
    async expectIntact(): Promise<void> {
      expect(textsOf(await filesIn(pod, folders)), "the pod's files").to.deep.equal(textsAt(FIRST, keys));
    },
    async expectFollowsEdits(): Promise<unknown> {
      await keys.edit({ key: SECOND });
      await pod.patch({ metadata: { labels: { edition: SECOND } } });
      return untilRefreshed(pod, folders, textsAt(SECOND, keys));
    },
  };
}
