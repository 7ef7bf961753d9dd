import { eventually, expect, pods, promptly, requiring, useNode } from "nodeproof";
import { KeyObject } from "../support/key-object.js";
import { CONFORMANCE } from "../support/labels.js";
import { filesIn, inFolders, lister, parseFiles, textsOf } from "./support/files.js";
import { FIRST, KEY_SOURCES, keyVolumes, SECOND } from "./support/sources.js";
import { submitBlocked, untilMountFails, untilRefreshed, untilWaiting } from "./support/waits.js";

describe("Volumes", () => {
  const node = useNode({ access: "pods" });

  for (const { title, kind, volume } of KEY_SOURCES) {
    describe(`of ${title}`, () => {
      const optional = requiring(CONFORMANCE);
      optional.it("follow an optional object through its creation, an edit and its deletion", async () => {
        const object = new KeyObject(node, kind);
        const items = ["early", "late"].map((key) => ({ key, path: `to/${key}` }));
        const volumes = {
          all: volume(object.name, { optional: true }),
          some: volume(object.name, { optional: true, items }),
        };
        const pod = await node.run(pods.idle({ volumes }));
        const folders = ["/all", "/some"];
        const untilKeys = (keys: Record<string, string>): Promise<unknown> =>
          untilRefreshed(pod, folders, inFolders(["/all", "/some/to"], keys));

        expect(await filesIn(pod, folders), "the files at first").to.deep.equal({});
        await object.create({ early: FIRST });
        await untilKeys({ early: FIRST });
        await object.edit({ early: null, late: SECOND });
        await untilKeys({ late: SECOND });
        await object.delete();
        await untilKeys({});
      });

      it("hold a pod back while a required object or key is missing, and no longer", async () => {
        const absent = new KeyObject(node, kind);
        const partial = await new KeyObject(node, kind).create({ other: FIRST });
        const volumes = {
          absent: volume(absent.name),
          partial: volume(partial.name, { items: [{ key: "wanted", path: "key" }] }),
        };
        const pod = await submitBlocked(node, lister({ volumes }));
        await untilMountFails(pod, "absent", `"${absent.name}" not found`);
        await untilMountFails(pod, "partial", "wanted");
        await untilWaiting(pod, "ContainerCreating");
        await Promise.all([absent.create({ key: FIRST }), partial.edit({ wanted: SECOND })]);
        await pod.untilPhase("Succeeded");

        expect(textsOf(parseFiles(await pod.logs()))).to.deep.equal({ "/absent/key": FIRST, "/partial/key": SECOND });
      });
    });
  }

  describe("of ConfigMaps and Secrets", () => {
    it("keep their files while a required object is gone, and follow its successor", async () => {
      const keys = keyVolumes(node);
      await keys.create({ key: FIRST });
      const pod = await node.run(pods.idle({ volumes: keys.volumes }));
      await keys.delete();
      await eventually("a refresh of each volume has failed", async () => {
        await pod.resync();
        const messages = (await pod.events()).map(({ message = "" }) => message).join("\n");
        for (const { id } of KEY_SOURCES) expect(messages).to.match(new RegExp(`volume "${id}".* not found`));
      });

      expect(textsOf(await filesIn(pod, keys.folders))).to.deep.equal(inFolders(keys.folders, { key: FIRST }));
      await keys.create({ key: SECOND });
      await untilRefreshed(pod, keys.folders, inFolders(keys.folders, { key: SECOND }));
    });

    it("do not delay the deletion of a pod that waits for one", async () => {
      const { name } = new KeyObject(node, "ConfigMap");
      const pod = await submitBlocked(node, pods.idle({ volumes: { absent: { configMap: { name } } } }));
      await untilMountFails(pod, "absent", "not found");
      await pod.delete();

      // A kubelet that first waits for the volume gives up two minutes after the pod's arrival.
      await promptly("seconds until the deleted pod is gone", 30, () => pod.untilGone());
    });
  });
});
