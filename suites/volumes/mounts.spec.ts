import {
  awaitFile,
  expect,
  loggingPod,
  pods,
  present,
  requiring,
  sidecar,
  useNode,
  type Container,
  type Pod,
  type Requirements,
  type TestPod,
} from "nodeproof";
import { addEphemeral } from "../support/container-kinds.js";
import { SMOKE } from "../support/labels.js";
import { untilLogged } from "../support/logs.js";
import {
  foldersOf,
  inFolders,
  listFiles,
  outputOf,
  parseFacts,
  parseFiles,
  READ_ONLY,
  tryWriting,
} from "./support/files.js";
import { fieldItem, FIRST, keyVolumes, MEMORY, SECOND } from "./support/sources.js";
import { untilRefreshed } from "./support/waits.js";

const DOWNWARD = { downwardAPI: { items: [fieldItem("key", "metadata.labels['edition']")] } };

interface ContainerKind {
  title: string;
  requirements: Requirements;
  /** Starts the pod with the guest as a container of this kind. */
  start: (manifest: Pod, guest: Container) => Promise<TestPod>;
}

function withSpec(manifest: Pod, fields: object): Pod {
  return { ...manifest, spec: { ...present(manifest.spec, "the pod's spec"), ...fields } };
}

describe("Volumes", () => {
  const node = useNode({ access: "pods" });

  const kinds: ContainerKind[] = [
    {
      title: "another app container",
      requirements: {},
      start: (pod, guest) => node.submit(withSpec(pod, { containers: [...(pod.spec?.containers ?? []), guest] })),
    },
    {
      title: "an init container",
      requirements: {},
      start: (pod, guest) => node.submit(withSpec(pod, { initContainers: [guest] })),
    },
    {
      title: "a sidecar",
      requirements: { versions: ">=1.29", labels: ["SidecarContainers"] },
      start(pod, { name, volumeMounts, command = [] }) {
        const script = `trap exit TERM; ${command.at(-1)}; sleep 600 & wait`;
        return node.submit(withSpec(pod, { initContainers: [sidecar(name, { volumeMounts, script })] }));
      },
    },
    {
      title: "an ephemeral container",
      requirements: { versions: ">=1.23", labels: ["EphemeralContainers"] },
      async start(manifest, guest) {
        const pod = await node.run(manifest);
        await addEphemeral(node, pod, guest);
        return pod;
      },
    },
  ];

  for (const { title, requirements, start } of kinds) {
    requiring(requirements).it(`are shared with ${title}, at paths of its own`, async () => {
      const keys = keyVolumes(node);
      await keys.create({ key: FIRST });
      const volumes = { ...keys.volumes, downward: DOWNWARD, disk: {}, memory: MEMORY };
      const sources = [...keys.folders, "/downward"];
      const guest = pods.container("guest", {
        volumeMounts: Object.keys(volumes).map((name) => ({ name, mountPath: `/guest/${name}` })),
        script: `cd /guest; cat ${sources.map((folder) => `.${folder}/key`).join(" ")} >disk/copy; echo >memory/done`,
      });
      const script = `${awaitFile("/memory/done")}; echo "the guest read: $(cat /disk/copy)"`;
      const pod = await start(loggingPod(script, { volumes, labels: { edition: FIRST } }), guest);
      await pod.untilPhase("Succeeded");

      expect(await pod.logs()).to.equal(`the guest read: ${FIRST.repeat(sources.length)}\n`);
    });
  }

  it("are read-only at the mounts that ask for it, and at no other", async () => {
    const volumes = { disk: {}, memory: MEMORY };
    const volumeMounts = Object.keys(volumes).flatMap((name) => [
      { name, mountPath: `/${name}/open` },
      { name, mountPath: `/${name}/open-part`, subPath: "part" },
      { name, mountPath: `/${name}/closed`, readOnly: true },
      { name, mountPath: `/${name}/closed-part`, subPath: "part", readOnly: true },
    ]);
    const wanted = inFolders(foldersOf(volumes), {
      "open/file": "written",
      "open-part/file": "written",
      "closed/file": READ_ONLY,
      "closed-part/file": READ_ONLY,
    });
    const manifest = loggingPod(tryWriting(...Object.keys(wanted)), { volumes, container: { volumeMounts } });

    expect(parseFacts(await outputOf(node, manifest))).to.deep.equal(wanted);
  });

  requiring(SMOKE).it("of API objects and of the downward API are read-only, whatever the mount says", async () => {
    const keys = keyVolumes(node, { defaultMode: 0o666 });
    await keys.create({ key: FIRST });
    const volumes = { ...keys.volumes, downward: { downwardAPI: { ...DOWNWARD.downwardAPI, defaultMode: 0o666 } } };
    const volumeMounts = Object.keys(volumes).map((name) => ({ name, mountPath: `/${name}`, readOnly: false }));
    const wanted = inFolders(foldersOf(volumes), { key: READ_ONLY, new: READ_ONLY });
    const manifest = loggingPod(tryWriting(...Object.keys(wanted)), { volumes, container: { volumeMounts } });

    expect(parseFacts(await outputOf(node, manifest))).to.deep.equal(wanted);
  });

  requiring(SMOKE).it("stay writable under a read-only root file system", async () => {
    const wanted = { "/disk/file": "written", "/memory/file": "written", "/tmp/file": READ_ONLY };
    const manifest = loggingPod(tryWriting(...Object.keys(wanted)), {
      volumes: { disk: {}, memory: MEMORY },
      container: { securityContext: { readOnlyRootFilesystem: true } },
    });

    expect(parseFacts(await outputOf(node, manifest))).to.deep.equal(wanted);
  });

  it("can be mounted inside one another, and stay so through an edit", async () => {
    const keys = keyVolumes(node);
    await keys.create({ key: FIRST });
    // The inner mounts come first, so that their order in the list cannot be what makes it work.
    const volumeMounts = Object.keys(keys.volumes).flatMap((name) => [
      { name: "inner", mountPath: `/outer/${name}/inner` },
      { name, mountPath: `/outer/${name}` },
    ]);
    const pod = await node.run(
      pods.idle({
        volumes: { ...keys.volumes, outer: {}, inner: {} },
        container: { volumeMounts: [...volumeMounts, { name: "outer", mountPath: "/outer" }] },
      }),
    );
    await pod.sh("printf mine >/outer/secret/inner/note");
    await keys.edit({ key: SECOND });

    const folders = keys.folders.map((folder) => `/outer${folder}`);
    await untilRefreshed(pod, ["/outer"], inFolders(folders, { key: SECOND, "inner/note": "mine" }));
  });

  it("of one name in two pods have nothing in common", async () => {
    const volumes = { disk: {}, memory: MEMORY };
    const first = "printf mine | tee /disk/note >/memory/note; cat /disk/note /memory/note; echo";
    await untilLogged(await node.run(pods.idle({ volumes, first })), "minemine");

    const output = await outputOf(node, loggingPod(listFiles(...foldersOf(volumes)), { volumes }));
    expect(parseFiles(output), "the files of the second pod").to.deep.equal({});
  });
});
