import { eventually, expect, parseQuantity, pods, present, requiring, useNode } from "nodeproof";
import { NO_FS_GROUP } from "../support/assumptions.js";
import { CONFORMANCE } from "../support/labels.js";
import { MiB } from "../support/units.js";
import {
  filesAtStart,
  filesIn,
  FS_GROUP,
  inFolders,
  lister,
  modesOf,
  ownersOf,
  parseFiles,
  textsOf,
  UNREADABLE,
} from "./support/files.js";
import { fieldItem } from "./support/sources.js";
import { untilRefreshed } from "./support/waits.js";

const KINDS: Record<string, (items: object[], defaultMode?: number) => object> = {
  "the downward API": (items, defaultMode) => ({ downwardAPI: { items, defaultMode } }),
  "the projected downward API": (items, defaultMode) => ({
    projected: { defaultMode, sources: [{ downwardAPI: { items } }] },
  }),
};

/** A container, one of its resources, a divisor, and the number that the file must hold. */
type ResourceRow = [container: string, resource: string, divisor: string | undefined, wanted: number];

const RESOURCES = {
  requests: { cpu: "5m", memory: "20Mi", "ephemeral-storage": "10Mi" },
  limits: { cpu: "1250m", memory: "65Mi", "ephemeral-storage": "30Mi" },
};

const SET_RESOURCES: ResourceRow[] = [
  ["main", "requests.cpu", "1m", 5],
  ["main", "requests.cpu", undefined, 1],
  ["main", "limits.cpu", "1m", 1250],
  ["main", "limits.cpu", undefined, 2],
  ["main", "requests.memory", undefined, 20 * MiB],
  ["main", "limits.memory", "1Mi", 65],
  ["main", "limits.memory", "1M", 69],
  ["main", "requests.ephemeral-storage", "1Ki", 10 * 1024],
  ["main", "limits.ephemeral-storage", undefined, 30 * MiB],
  ["init", "requests.cpu", "1m", 3],
  ["init", "limits.memory", "1Mi", 48],
];

function pathOf([container, resource, divisor = "1"]: ResourceRow): string {
  return `${container}/${resource}/${divisor}`;
}

function resourceItems(rows: ResourceRow[]): object[] {
  return rows.map((row) => {
    const [containerName, resource, divisor] = row;
    return { path: pathOf(row), resourceFieldRef: { containerName, resource, divisor } };
  });
}

function resourceTexts(rows: ResourceRow[]): Record<string, string> {
  return Object.fromEntries(rows.map((row) => [`/pod/${pathOf(row)}`, String(row[3])]));
}

describe("Volumes", () => {
  const node = useNode({ access: "pods" });
  const conformance = requiring(CONFORMANCE);

  for (const [title, volume] of Object.entries(KINDS)) {
    describe(`of ${title}`, () => {
      conformance.it("give the pod's name, namespace, UID, labels and annotations", async () => {
        const items = [
          ...["name", "namespace", "uid", "labels", "annotations"].map((name) => fieldItem(name, `metadata.${name}`)),
          fieldItem("one/label", "metadata.labels['example.test/tier']"),
          fieldItem("one/annotation", "metadata.annotations['note']"),
          fieldItem("one/unset", "metadata.labels['unset']"),
        ];
        const note = 'two\nlines, "quoted" \\ é';
        const manifest = lister({ volumes: { pod: volume(items) }, labels: { "example.test/tier": "web", bare: "" } });
        const pod = await node.submit({ ...manifest, metadata: { ...manifest.metadata, annotations: { note } } });
        await pod.untilPhase("Succeeded");
        const texts = textsOf(parseFiles(await pod.logs()));

        const own = { name: pod.name, namespace: pod.namespace, uid: pod.uid };
        expect(texts).to.include(inFolders(["/pod"], own));
        expect(texts).to.include(inFolders(["/pod/one"], { label: "web", annotation: note, unset: "" }));
        // The cluster and the kubelet may add their own.
        expect(texts["/pod/labels"]?.split("\n")).to.include.members(['bare=""', 'example.test/tier="web"']);
        expect(texts["/pod/annotations"]?.split("\n")).to.include(`note=${JSON.stringify(note)}`);
      });

      conformance.it("give each container's requests and limits, rounded up to the divisor", async () => {
        const resources = { requests: { cpu: "3m" }, limits: { memory: "48Mi" } };
        const files = await filesAtStart(node, {
          ...RESOURCES,
          volumes: { pod: volume(resourceItems(SET_RESOURCES)) },
          spec: { initContainers: [pods.container("init", { script: "true", resources })] },
        });

        expect(textsOf(files)).to.deep.equal(resourceTexts(SET_RESOURCES));
      });

      conformance.it("give the node's allocatable for an unset limit, and 0 for an unset request", async () => {
        const allocatable = (await node.object()).status?.allocatable;
        const amount = (resource: string): number =>
          parseQuantity(present(allocatable?.[resource], `the node's allocatable ${resource}`));
        const rows: ResourceRow[] = [
          ["main", "limits.cpu", "1m", Math.round(1000 * amount("cpu"))],
          ["main", "limits.memory", undefined, amount("memory")],
          ["main", "requests.cpu", "1m", 0],
          ["main", "requests.memory", undefined, 0],
        ];
        const files = await filesAtStart(node, { volumes: { pod: volume(resourceItems(rows)) } });

        expect(textsOf(files)).to.deep.equal(resourceTexts(rows));
      });

      requiring({ ...CONFORMANCE, ...NO_FS_GROUP }).it(
        "give a file its item's mode, or else defaultMode, or else 0644",
        async () => {
          const items = [fieldItem("default", "metadata.namespace"), fieldItem("own", "metadata.namespace", 0o505)];
          const files = await filesAtStart(node, { volumes: { plain: volume(items), private: volume(items, 0o400) } });

          expect(modesOf(files)).to.deep.equal({
            ...inFolders(["/plain"], { default: "644", own: "505" }),
            ...inFolders(["/private"], { default: "400", own: "505" }),
          });
          expect(textsOf(files)).to.include({ "/private/default": UNREADABLE, "/private/own": node.namespace });
        },
      );

      it("let a user other than root read private files through fsGroup", async () => {
        const files = await filesAtStart(node, {
          volumes: { pod: volume([fieldItem("namespace", "metadata.namespace")], 0o440) },
          spec: { securityContext: { fsGroup: FS_GROUP } },
        });

        expect(textsOf(files)).to.deep.equal({ "/pod/namespace": node.namespace });
        expect(ownersOf(files)).to.deep.equal({ "/pod/namespace": `0:${FS_GROUP}` });
      });

      conformance.it("follow labels and annotations that are changed, added and removed", async () => {
        const fields = ["labels", "annotations"];
        const items = fields.map((field) => fieldItem(field, `metadata.${field}`));
        const before = { changed: "old", removed: "old" };
        const manifest = pods.idle({ volumes: { pod: volume(items) }, labels: before });
        const pod = await node.run({ ...manifest, metadata: { ...manifest.metadata, annotations: before } });
        const expectLines = async (field: string, lines: string[]): Promise<void> => {
          const text = textsOf(await filesIn(pod, ["/pod"]))[`/pod/${field}`] ?? "";
          const ours = text.split("\n").filter((line) => /^(added|changed|removed)=/.test(line));
          expect(ours, `its ${field}`).to.have.members(lines);
        };

        for (const field of fields) {
          await expectLines(field, ['changed="old"', 'removed="old"']);
          await pod.patch({ metadata: { [field]: { changed: "new", added: "new", removed: null } } });
          const followed = (): Promise<void> => expectLines(field, ['added="new"', 'changed="new"']);
          await eventually(`the file has the new ${field}`, followed, { within: 1.5 * node.periods.sync + 60 });
        }
      });
    });
  }

  describe("of the downward API", () => {
    requiring({ versions: ">=1.32", gates: ["InPlacePodVerticalScaling"] }).it("follow a resize", async () => {
      const rowsAt = (request: number, limit: number): ResourceRow[] => [
        ["main", "requests.cpu", "1m", request],
        ["main", "limits.cpu", "1m", limit],
      ];
      const volumes = { pod: { downwardAPI: { items: resourceItems(rowsAt(5, 500)) } } };
      const pod = await node.run(pods.idle({ volumes, requests: { cpu: "5m" }, limits: { cpu: "500m" } }));
      await pod.resize("main", { requests: { cpu: "7m" }, limits: { cpu: "700m" } });

      await untilRefreshed(pod, ["/pod"], resourceTexts(rowsAt(7, 700)));
    });
  });
});
