import {
  check,
  endContainer,
  eventually,
  expect,
  loggingPod,
  pods,
  restartingPod,
  useNode,
  type Container,
} from "nodeproof";
import { KeyObject } from "../support/key-object.js";
import { filesIn, inFolders, listFiles, outputOf, parseFiles, textsOf } from "./support/files.js";
import { FIRST, keyVolumes, MEMORY, SECOND, type KeyVolumes } from "./support/sources.js";
import { untilRefreshed, untilWaiting } from "./support/waits.js";

type Mounts = NonNullable<Container["volumeMounts"]>;

const WHOLE = { name: "scratch", mountPath: "/whole" };

function preparedBy(script: string): { initContainers: Container[] } {
  return {
    initContainers: [pods.container("prepare", { script: `set -e; cd /whole; ${script}`, volumeMounts: [WHOLE] })],
  };
}

/** Mounts each volume as a whole, and its file "key" alone under /single. */
function wholeAndSingle({ volumes }: KeyVolumes): Mounts {
  return Object.keys(volumes).flatMap((name) => [
    { name, mountPath: `/${name}` },
    { name, mountPath: `/single/${name}/key`, subPath: "key" },
  ]);
}

function singleFolders({ folders }: KeyVolumes): string[] {
  return folders.map((folder) => `/single${folder}`);
}

describe("Volumes", () => {
  describe("with a subPath", () => {
    const node = useNode({ access: "pods" });

    for (const [where, scratch] of Object.entries({ "on disk": {}, "in memory": MEMORY })) {
      it(`show only that folder, file or link of an emptyDir ${where}, and make a missing folder`, async () => {
        const spec = preparedBy("mkdir folder; printf a >folder/a; printf b >file; ln -s folder link");
        const parts = ["folder", "file", "link", "new/folder"];
        const volumeMounts = parts.map((subPath) => ({ name: "scratch", mountPath: `/part/${subPath}`, subPath }));
        const manifest = loggingPod(`printf c >/part/new/folder/c; ${listFiles("/part", "/whole")}`, {
          volumes: { scratch },
          container: { volumeMounts: [WHOLE, ...volumeMounts] },
          spec,
        });

        const wanted = inFolders(["/part", "/whole"], {
          "folder/a": "a",
          file: "b",
          "link/a": "a",
          "new/folder/c": "c",
        });
        expect(textsOf(parseFiles(await outputOf(node, manifest)))).to.deep.equal(wanted);
      });
    }

    it("expand subPathExpr from the container's variables, and leave subPath as it is", async () => {
      const { name } = await new KeyObject(node, "ConfigMap").create({ FROM_MAP: "mapped" });
      const volumeMounts = [
        WHOLE,
        { name: "scratch", mountPath: "/own", subPathExpr: "$(POD)/$(PLAIN)" },
        { name: "scratch", mountPath: "/mapped", subPathExpr: "by-$(FROM_MAP)" },
        { name: "scratch", mountPath: "/literal", subPath: "$(PLAIN)" },
      ];
      const env = [
        { name: "PLAIN", value: "a b" },
        { name: "POD", valueFrom: { fieldRef: { fieldPath: "metadata.name" } } },
      ];
      const script = `for name in own mapped literal; do printf $name >/$name/file; done; ${listFiles("/whole")}`;
      const container = { volumeMounts, env, envFrom: [{ configMapRef: { name } }] };
      const pod = await node.submit(loggingPod(script, { volumes: { scratch: {} }, container }));
      await pod.untilPhase("Succeeded");

      expect(textsOf(parseFiles(await pod.logs()))).to.deep.equal({
        [`/whole/${pod.name}/a b/file`]: "own",
        "/whole/by-mapped/file": "mapped",
        "/whole/$(PLAIN)/file": "literal",
      });
    });

    // What the paths lead to is the pod's own second volume.
    for (const [what, mount, value, reason] of [
      ["names an unset variable", { subPathExpr: "$(UNSET)" }, "set", /missing value for UNSET/],
      ["expands to an absolute path", { subPathExpr: "$(PART)" }, "/whole", /absolute path/],
      ["expands to a path with ..", { subPathExpr: "$(PART)" }, "../other", /must not contain '\.\.'/],
      ["is a link that leaves the volume", { subPath: "link" }, "set", /failed to prepare subPath/],
    ] as const) {
      it(`do not start a container whose path ${what}`, async () => {
        const volumeMounts = [
          { name: "other", mountPath: "/other" },
          { name: "scratch", mountPath: "/part", ...mount },
        ];
        const pod = await node.submit(
          pods.idle({
            volumes: { scratch: {}, other: {} },
            container: { volumeMounts, env: [{ name: "PART", value }] },
            spec: "subPath" in mount ? preparedBy("ln -s ../other link") : {},
          }),
        );

        expect(await untilWaiting(pod, "CreateContainerConfigError"), "the message").to.match(reason);
      });
    }

    it("keep a single key as it was when its object is edited", async () => {
      const keys = keyVolumes(node);
      await keys.create({ key: FIRST });
      const pod = await node.run(
        pods.idle({ volumes: keys.volumes, container: { volumeMounts: wholeAndSingle(keys) } }),
      );
      await keys.edit({ key: SECOND });

      await untilRefreshed(pod, [...keys.folders, "/single"], {
        ...inFolders(keys.folders, { key: SECOND }),
        ...inFolders(singleFolders(keys), { key: FIRST }),
      });
      await pod.delete();
      await pod.untilGone();
    });

    it("give a restarted container the edited key", async () => {
      const keys = keyVolumes(node);
      await keys.create({ key: FIRST });
      const container = { volumeMounts: wholeAndSingle(keys) };
      const pod = await node.run(restartingPod({ volumes: keys.volumes, container }));
      await keys.edit({ key: SECOND });
      await untilRefreshed(pod, keys.folders, inFolders(keys.folders, { key: SECOND }));
      const history = pod.history();
      await endContainer(pod);
      const restarted = (): string => {
        const statuses = history.states().flatMap(({ status }) => status?.containerStatuses ?? []);
        const ends = statuses.flatMap(({ state, lastState }) => [state?.terminated, lastState?.terminated]);
        if (ends.some((end) => end?.reason === "StartError")) return "StartError";
        expect(statuses.at(-1)?.restartCount, "its restarts").to.be.above(0);
        expect(statuses.at(-1)?.state, "its state").to.have.property("running");
        return "Running";
      };
      const outcome = await eventually("the kubelet has tried a restart", restarted);

      check("the outcome of the restart", outcome, (it) => it.to.equal("Running"));
      expect(textsOf(await filesIn(pod, ["/single"]))).to.deep.equal(inFolders(singleFolders(keys), { key: SECOND }));
    });
  });
});
