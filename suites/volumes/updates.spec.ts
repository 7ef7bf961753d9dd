import {
  check,
  eventually,
  expect,
  pods,
  present,
  promptly,
  relayApiServer,
  requiring,
  uniqueName,
  useNode,
  type TestNode,
} from "nodeproof";
import { KeyObject } from "../support/key-object.js";
import { CONFORMANCE } from "../support/labels.js";
import { untilLogged } from "../support/logs.js";
import { filesAtStart, filesIn, FS_GROUP, inFolders, modesOf, ownersOf, parseFacts, textsOf } from "./support/files.js";
import { FIRST, KEY_SOURCES, keyVolumes, SECOND, THIRD } from "./support/sources.js";
import { untilRefreshed } from "./support/waits.js";

/** Reads a file 200 times a second without a fork, and logs each new content. The shell logs each failure itself. */
const REREAD = `mkfifo /tmp/never; exec 3<>/tmp/never
  while :; do
    read -r now </keys/watched
    [ "$now" = "$last" ] || echo "$now"
    last=$now
    read -r -t 0.005 <&3
  done &`;

/** A kubelet may keep an object for as long as its Node says, or else for a minute. */
async function cacheSecondsOf(node: TestNode): Promise<number> {
  return Number((await node.object()).metadata?.annotations?.["node.alpha.kubernetes.io/ttl"] ?? 60);
}

describe("Volumes", () => {
  const node = useNode({ access: "pods" });

  for (const { title, kind, volume } of KEY_SOURCES) {
    describe(`of ${title}`, () => {
      requiring(CONFORMANCE).it("follow keys that are changed, added and removed", async () => {
        const object = await new KeyObject(node, kind).create({ kept: FIRST, changed: FIRST, removed: FIRST });
        const items = [{ key: "changed", path: "to/item" }];
        const volumes = { all: volume(object.name), some: volume(object.name, { items }) };
        const pod = await node.run(pods.idle({ volumes }));
        await object.edit({ changed: SECOND, added: THIRD, removed: null });

        await untilRefreshed(pod, ["/all", "/some"], {
          ...inFolders(["/all"], { kept: FIRST, changed: SECOND, added: THIRD }),
          "/some/to/item": SECOND,
        });
      });
    });
  }

  describe("of ConfigMaps and Secrets", () => {
    const periodic = requiring({ labels: [...CONFORMANCE.labels, "Slow"], timeout: 480 });
    periodic.it("follow an edit with the pod's periodic sync", async () => {
      const keys = keyVolumes(node);
      await keys.create({ key: FIRST });
      const pod = await node.run(pods.idle({ volumes: keys.volumes }));
      const files = keys.folders.map((folder) => `${folder}/key`).join(" ");
      const cacheSeconds = await cacheSecondsOf(node);

      // One of the syncs that follow a pod's start may bring an edit, so a quick one proves too little.
      for (const edition of [SECOND, THIRD, FIRST]) {
        await keys.edit({ key: edition });
        // One exec waits, where polling would cost a hundred.
        await pod.sh(`(exec </dev/null >/proc/1/fd/1 2>&1; seconds=0
          until [ "$(cat ${files})" = ${edition.repeat(keys.folders.length)} ]; do sleep 1; seconds=$((seconds + 1)); done
          echo "${edition}: $seconds") &`);
        const followed = async (): Promise<string> => present(parseFacts(await pod.logs())[edition], "its report");
        // What is documented is the sync period, to which the kubelet adds a jitter, and the delay of its cache.
        const bound = 1.5 * node.periods.sync + cacheSeconds + 15;
        const seconds = await promptly("seconds until every volume has the edit", bound, () =>
          eventually("every volume has the edit", followed),
        );
        if (Number(seconds) >= 10) break;
      }
    });

    requiring({
      access: "exclusive",
      kubelet: { syncFrequency: "2s", configMapAndSecretChangeDetectionStrategy: "Get" },
      labels: ["Disruptive"],
    }).it("are fetched at each syncFrequency under the Get strategy, and not watched", async () => {
      const { calls } = await relayApiServer(node);
      const keys = keyVolumes(node);
      await keys.create({ key: FIRST });
      const pod = await node.run(pods.idle({ volumes: keys.volumes }));

      // It is a minute by default, and the syncs that follow a pod's start may bring the first edits, but not all.
      await promptly("seconds until four edits have arrived", 55, async () => {
        for (const key of [SECOND, THIRD, FIRST, SECOND]) {
          await keys.edit({ key });
          await eventually("the volumes have the edit", async () =>
            expect(textsOf(await filesIn(pod, keys.folders))).to.deep.equal(inFolders(keys.folders, { key })),
          );
        }
      });
      const methods = calls.all
        .filter(({ request }) => request.namespace === node.namespace)
        .map(({ method }) => method);
      expect(methods, "its requests").to.include.members(["get configmaps", "get secrets"]);
      expect(
        methods.filter((method) => method.startsWith("watch")),
        "its watches",
      ).to.deep.equal([]);
    });

    for (const strategy of ["Watch", "Cache", "Get"]) {
      const kubelet = { configMapAndSecretChangeDetectionStrategy: strategy, syncFrequency: "30m" };
      const title = `follow an edit as soon as the pod's annotations change, under the ${strategy} strategy`;
      requiring({ access: "exclusive", kubelet }).it(title, async () => {
        const keys = keyVolumes(node);
        await keys.create({ key: FIRST });
        const pod = await node.run(pods.idle({ volumes: keys.volumes }));

        // The syncs that follow a pod's start may bring the first edits, but not all.
        for (const key of [SECOND, THIRD, FIRST, SECOND]) {
          await keys.edit({ key });
          await eventually("the volumes have the edit", async () => {
            await pod.patch({ metadata: { annotations: { asked: uniqueName("at") } } });
            const texts = textsOf(await filesIn(pod, keys.folders));
            expect(texts, "their files").to.deep.equal(inFolders(keys.folders, { key }));
          });
        }
      });
    }

    it("keep their modes and fsGroup through an edit", async () => {
      const keys = keyVolumes(node, { defaultMode: 0o550 });
      await keys.create({ key: FIRST });
      const spec = { securityContext: { fsGroup: FS_GROUP } };
      const pod = await node.run(pods.idle({ volumes: keys.volumes, spec }));
      await keys.edit({ key: SECOND, added: THIRD });
      const files = await untilRefreshed(pod, keys.folders, inFolders(keys.folders, { key: SECOND, added: THIRD }));

      const each = (value: string): object => inFolders(keys.folders, { key: value, added: value });
      expect(modesOf(files)).to.deep.equal(each("550"));
      expect(ownersOf(files)).to.deep.equal(each(`0:${FS_GROUP}`));
    });

    it("stay readable through fsGroup at every moment of an edit", async () => {
      // The kubelet sets the group of files in their order, so these keep it from the watched one for a while.
      const padding = Object.fromEntries(Array.from({ length: 2000 }, (_, index) => [`pad-${index}`, ""]));
      const secret = await new KeyObject(node, "Secret").create({ ...padding, watched: "0" });
      const pod = await node.run(
        pods.idle({
          first: REREAD,
          volumes: { keys: { secret: { secretName: secret.name, defaultMode: 0o440 } } },
          spec: { securityContext: { fsGroup: FS_GROUP } },
        }),
      );
      await untilLogged(pod, "0\n");
      for (const edition of ["1", "2", "3"]) {
        await secret.edit({ watched: edition });
        await eventually(`the pod has read edition ${edition}`, async () => {
          await pod.resync();
          expect((await pod.logs()).split("\n"), "its log").to.include(edition);
        });
      }

      const wasDenied = (await pod.logs()).includes("Permission denied");
      check("whether a read was denied", wasDenied, (it) => it.to.equal(false));
    });

    const immutable = requiring({ versions: ">=1.19", labels: ["ImmutableEphemeralVolumes"] });
    immutable.it("show an immutable object, and its replacement to a later pod", async () => {
      const keys = keyVolumes(node);
      await keys.create({ key: FIRST }, { immutable: true });
      const pod = await node.run(pods.idle({ volumes: keys.volumes }));
      await untilRefreshed(pod, keys.folders, inFolders(keys.folders, { key: FIRST }));
      await pod.delete();
      await pod.untilGone();
      await keys.delete();
      await keys.create({ key: SECOND }, { immutable: true });

      const files = await filesAtStart(node, { volumes: keys.volumes });
      expect(textsOf(files)).to.deep.equal(inFolders(keys.folders, { key: SECOND }));
    });

    it("go on following edits for one pod when another that shares them is deleted", async () => {
      const keys = keyVolumes(node);
      await keys.create({ key: FIRST });
      const manifest = pods.idle({ volumes: keys.volumes });
      const [leaver, stayer] = await Promise.all([node.run(manifest), node.run(manifest)]);
      await leaver.delete();
      await leaver.untilGone();
      await keys.edit({ key: SECOND });

      await untilRefreshed(stayer, keys.folders, inFolders(keys.folders, { key: SECOND }));
    });
  });
});
