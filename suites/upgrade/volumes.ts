// A pod with each kind of volume that needs no driver.
import { AWAIT_IDLE, claimLocalVolume, eventually, expect, restartingPod, type TestNode } from "nodeproof";
import { KeyObject } from "../support/key-object.js";
import type { Facts, Resident, Step } from "./history.js";
import { named, resident } from "./workloads.js";

const WRITTEN = ["disk", "memory", "host", "claim", "part"];
const REFRESHED = ["config-map", "secret", "projected", "downward"];
/** Reports hide every longer value that a Secret has held. */
const EDITIONS = { first: "v1", upgrade: "v2", rollback: "v3" } as const;
const READ = 'for file; do echo "$file=$(cat "$file" 2>&1)"; done';

export async function withVolumes(node: TestNode): Promise<Resident> {
  const objects = [new KeyObject(node, "ConfigMap", "edition"), new KeyObject(node, "Secret", "edition")];
  const [path, claimName] = await Promise.all([
    node.scratchFolder(),
    claimLocalVolume(node),
    ...objects.map((object) => object.create({ key: EDITIONS.first })),
  ]);
  const volumes = {
    disk: {},
    memory: { emptyDir: { medium: "Memory" } },
    host: { hostPath: { path } },
    claim: { persistentVolumeClaim: { claimName } },
    "config-map": { configMap: { name: "edition" } },
    secret: { secret: { secretName: "edition" } },
    projected: {
      projected: { sources: [{ configMap: { name: "edition" } }, { serviceAccountToken: { path: "token" } }] },
    },
    downward: { downwardAPI: { items: [{ path: "key", fieldRef: { fieldPath: "metadata.labels['edition']" } }] } },
  };
  const volumeMounts = [
    ...Object.keys(volumes).map((name) => ({ name, mountPath: `/${name}` })),
    { name: "disk", mountPath: "/part", subPath: "part" },
  ];
  const manifest = restartingPod({ labels: { edition: EDITIONS.first }, volumes, container: { volumeMounts } });
  const pod = await node.run(named("volumes", manifest));
  await pod.sh(`${AWAIT_IDLE}; for name; do echo "$name" >"/$name/note"; done`, undefined, ...WRITTEN);

  const read = async (files: string[]): Promise<string[]> => (await pod.sh(READ, undefined, ...files)).split("\n");
  const facts = async (): Promise<Facts> => ({
    files: await read(WRITTEN.map((name) => `/${name}/note`)),
    token: await pod.sh("[ -s /projected/token ] && echo present || echo absent"),
    mounts: (await node.sh('grep --only-matching "/pods/$1/[^ ]*" /proc/mounts | sort -u', pod.uid)).split("\n"),
  });
  const followsEdits = async (step: Step): Promise<void> => {
    const edition = EDITIONS[step];
    await Promise.all(objects.map((object) => object.edit({ key: edition })));
    await pod.patch({ metadata: { labels: { edition } } });
    const files = REFRESHED.map((name) => `/${name}/key`);
    await eventually("its volumes are refreshed", async () => {
      await pod.patch({ metadata: { annotations: { "nodeproof.test/refresh": new Date().toISOString() } } });
      expect(await read(files), "its files").to.deep.equal(files.map((file) => `${file}=${edition}`));
    });
  };
  return resident(pod, { facts, duties: { "sees the edits of its sources": followsEdits } });
}
