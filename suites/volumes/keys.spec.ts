import { eventually, expect, pods, requiring, uniqueName, useNode, type Pod } from "nodeproof";
import { NO_FS_GROUP } from "../support/assumptions.js";
import { KeyObject } from "../support/key-object.js";
import { CONFORMANCE } from "../support/labels.js";
import { filesAtStart, FS_GROUP, inFolders, lister, mapValues, modesOf, outputOf, ownersOf } from "./support/files.js";
import { parseFiles, textsOf, UNREADABLE } from "./support/files.js";
import { FIRST, KEY_SOURCES, keyVolumes, SECOND, THIRD } from "./support/sources.js";

const AWKWARD_VALUES = {
  "plain.txt": FIRST,
  empty: "",
  ".hidden": `${SECOND}\r\n\t$(HOME) ünï¢ødé\n\n`,
  "Every_byte-0": Buffer.from(Array.from({ length: 256 }, (_, byte) => byte)),
};

describe("Volumes", () => {
  const node = useNode({ access: "pods", ...CONFORMANCE });

  for (const { title, kind, volume } of KEY_SOURCES) {
    describe(`of ${title}`, () => {
      it("have a file for each key, with its bytes intact", async () => {
        const { name } = await new KeyObject(node, kind).create(AWKWARD_VALUES);
        const files = await filesAtStart(node, { volumes: { keys: volume(name) } });

        const wanted = mapValues(AWKWARD_VALUES, (value) => `644 ${Buffer.from(value).toString("hex")}`);
        const seen = mapValues(files, ({ mode, bytes }) => `${mode} ${bytes?.toString("hex")}`);
        expect(seen, "their modes and bytes").to.deep.equal(inFolders(["/keys"], wanted));
      });

      it("have only their own items, at their paths, when one object backs two", async () => {
        const { name } = await new KeyObject(node, kind).create({ a: FIRST, b: SECOND, c: THIRD });
        const items = [
          { key: "a", path: "deep/in a/folder" },
          { key: "a", path: "again" },
          { key: "b", path: "a" },
        ];
        const files = await filesAtStart(node, { volumes: { some: volume(name, { items }), all: volume(name) } });

        expect(textsOf(files)).to.deep.equal({
          ...inFolders(["/some"], { "deep/in a/folder": FIRST, again: FIRST, a: SECOND }),
          ...inFolders(["/all"], { a: FIRST, b: SECOND, c: THIRD }),
        });
      });

      requiring(NO_FS_GROUP).it("give a file its item's mode, or else defaultMode", async () => {
        const { name } = await new KeyObject(node, kind).create({ key: FIRST });
        const items = [
          { key: "key", path: "default" },
          { key: "key", path: "open", mode: 0o777 },
          { key: "key", path: "closed", mode: 0 },
        ];
        const volumes = {
          all: volume(name, { defaultMode: 0o400 }),
          some: volume(name, { defaultMode: 0o555, items }),
        };
        const files = await filesAtStart(node, { volumes });

        const modes = inFolders(["/some"], { default: "555", open: "777", closed: "0" });
        expect(modesOf(files)).to.deep.equal({ "/all/key": "400", ...modes });
        expect(textsOf(files)).to.include({ "/all/key": UNREADABLE, "/some/default": FIRST });
      });

      it("let a user other than root read private files through fsGroup", async () => {
        const { name } = await new KeyObject(node, kind).create({ key: FIRST });
        const items = [
          { key: "key", path: "top" },
          { key: "key", path: "folder/below", mode: 0o400 },
        ];
        const files = await filesAtStart(node, {
          volumes: { keys: volume(name, { defaultMode: 0o440, items }) },
          spec: { securityContext: { fsGroup: FS_GROUP } },
        });

        const each = (value: string): object => ({ "/keys/top": value, "/keys/folder/below": value });
        expect(textsOf(files)).to.deep.equal(each(FIRST));
        expect(ownersOf(files)).to.deep.equal(each(`0:${FS_GROUP}`));
        expect(modesOf(files)).to.deep.equal(each("440"));
      });
    });
  }

  describe("of ConfigMaps and Secrets", () => {
    it("let root read private keys and items", async () => {
      const all = keyVolumes(node, { defaultMode: 0o400 });
      const some = keyVolumes(node, { name: all.name, items: [{ key: "key", path: "to/item", mode: 0o400 }] });
      await all.create({ key: FIRST });
      const mapped = Object.entries(some.volumes).map(([name, source]): [string, object] => [`${name}-items`, source]);
      const volumes = { ...all.volumes, ...Object.fromEntries(mapped) };
      const asRoot = lister({ volumes, spec: { securityContext: { runAsUser: 0 } } });
      const files = parseFiles(await outputOf(node, asRoot, { restricted: false }));

      const itemFolders = some.folders.map((folder) => `${folder}-items`);
      expect(textsOf(files)).to.deep.equal({
        ...inFolders(all.folders, { key: FIRST }),
        ...inFolders(itemFolders, { "to/item": FIRST }),
      });
    });

    requiring({ access: "exclusive" }).it("take nothing from a namesake in another namespace", async () => {
      const namespace = uniqueName("nodeproof-other");
      const elsewhere = `/api/v1/namespaces/${namespace}`;
      await node.create("/api/v1/namespaces", { metadata: { name: namespace } });
      await node.create(`${elsewhere}/serviceaccounts`, { metadata: { name: "neighbour" } });
      const ours = keyVolumes(node);
      await ours.create({ key: FIRST });
      await keyVolumes(node, { name: ours.name, namespace }).create({ key: SECOND, more: THIRD });
      // While this pod runs, the kubelet holds the namesakes in its cache.
      const spec = { nodeName: node.name, serviceAccountName: "neighbour" };
      const neighbour = await node.create(
        `${elsewhere}/pods`,
        node.prepare(pods.idle({ volumes: ours.volumes, spec })),
      );
      const path = `${elsewhere}/pods/${neighbour.metadata.name}`;
      const runs = async (): Promise<unknown> =>
        expect((await node.api.get<Pod>(path)).status?.phase).to.equal("Running");
      await eventually("the other namespace's pod runs", runs);
      const files = await filesAtStart(node, { volumes: ours.volumes });
      await node.api.delete(path);
      await eventually("that pod is gone", async () => expect(await node.api.find(path)).to.equal(undefined));

      expect(textsOf(files)).to.deep.equal(inFolders(ours.folders, { key: FIRST }));
    });
  });
});
