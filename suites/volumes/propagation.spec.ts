import { eventually, expect, pods, requiring, useNode } from "nodeproof";
import { filesIn, parseFacts, READ_ONLY, textsOf, tryWriting } from "./support/files.js";
import { RUNTIME } from "../support/labels.js";

/** A command that mounts a small tmpfs at the folder "below" of its first argument, with a file in it. */
const MOUNT_BELOW = 'mount -t tmpfs -o size=64k tmpfs "$1/below"; printf mounted >"$1/below/file"';

describe("Volumes", () => {
  describe("with a mount below them", () => {
    const node = useNode({ ...RUNTIME, access: "host" });

    async function folderWithMountPoint(): Promise<string> {
      const path = await node.scratchFolder();
      await node.sh('mkdir "$1/below"', path);
      node.defer(() => node.sh('if grep -q " $1/below " /proc/mounts; then umount -l "$1/below"; fi', path));
      return path;
    }

    it("show a later mount of the node under HostToContainer, and not under None", async () => {
      const path = await folderWithMountPoint();
      const volumeMounts = [
        { name: "host", mountPath: "/follows", mountPropagation: "HostToContainer" },
        { name: "host", mountPath: "/none", mountPropagation: "None" },
        { name: "host", mountPath: "/default" },
      ];
      const pod = await node.run(pods.idle({ volumes: { host: { hostPath: { path } } }, container: { volumeMounts } }));
      await node.sh(MOUNT_BELOW, path);

      const files = await filesIn(pod, ["/follows", "/none", "/default"]);
      expect(textsOf(files)).to.deep.equal({ "/follows/below/file": "mounted" });
    });

    it("pass a container's mount to the node under Bidirectional, and not under HostToContainer", async () => {
      const paths = { Bidirectional: await folderWithMountPoint(), HostToContainer: await folderWithMountPoint() };
      const modes = Object.entries(paths).map(([mode, path]) => ({ mode, path, name: mode.toLowerCase() }));
      const pod = await node.run(
        pods.idle({
          volumes: Object.fromEntries(modes.map(({ name, path }) => [name, { hostPath: { path } }])),
          container: {
            securityContext: { privileged: true },
            volumeMounts: modes.map(({ name, mode }) => ({ name, mountPath: `/${name}`, mountPropagation: mode })),
          },
        }),
      );
      await pod.sh(modes.map(({ name }) => `set -- /${name}; ${MOUNT_BELOW}`).join("\n"));

      const onNode = await node.sh('find "$1" "$2" -type f', paths.Bidirectional, paths.HostToContainer);
      expect(onNode, "the files that the node sees").to.equal(`${paths.Bidirectional}/below/file`);
    });

    async function checkIfPossible(isPossible: boolean): Promise<void> {
      const path = await folderWithMountPoint();
      await node.sh(MOUNT_BELOW, path);
      const volumeMounts = [
        { name: "host", mountPath: "/disabled", readOnly: true, recursiveReadOnly: "Disabled" },
        { name: "host", mountPath: "/if-possible", readOnly: true, recursiveReadOnly: "IfPossible" },
      ];
      const pod = await node.run(pods.idle({ volumes: { host: { hostPath: { path } } }, container: { volumeMounts } }));

      const wanted = {
        "/disabled/new": READ_ONLY,
        "/disabled/below/new": "written",
        "/if-possible/new": READ_ONLY,
        "/if-possible/below/new": isPossible ? READ_ONLY : "written",
      };
      expect(parseFacts(await pod.sh(tryWriting(...Object.keys(wanted))))).to.deep.equal(wanted);
      await eventually("the status gives each mount's mode", async () => {
        const modes = (await pod.containerStatus()).volumeMounts?.map((mount) => mount.recursiveReadOnly);
        expect(modes).to.deep.equal(["Disabled", isPossible ? "Enabled" : "Disabled"]);
      });
    }

    const recursive = { versions: ">=1.31", labels: ["RecursiveReadOnlyMounts"] };

    requiring({
      ...recursive,
      needs: { features: { recursiveReadOnlyMounts: true } },
      formerTitle:
        "Volumes with a mount below them make it read-only too where the runtime can, and say so in the status",
    }).it("make it read-only too under IfPossible, and say so in the status", () => checkIfPossible(true));

    requiring({ ...recursive, needs: { features: { recursiveReadOnlyMounts: true } } }).it(
      "make it read-only too under Enabled, and leave it writable for another container",
      async () => {
        const path = await folderWithMountPoint();
        await node.sh(MOUNT_BELOW, path);
        const mount = { name: "host", mountPath: "/host", readOnly: true };
        const containers = [
          pods.container("main", { volumeMounts: [{ ...mount, recursiveReadOnly: "Enabled" }] }),
          pods.container("other", { volumeMounts: [mount] }),
        ];
        const pod = await node.run(pods.idle({ volumes: { host: { hostPath: { path } } }, spec: { containers } }));
        const writing = tryWriting("/host/below/new");

        expect(await pod.sh(`cat /host/below/file; echo; ${writing}`)).to.equal(
          `mounted\n/host/below/new: ${READ_ONLY}`,
        );
        expect(await pod.sh(writing, "other")).to.equal("/host/below/new: written");
        expect((await pod.containerStatus()).volumeMounts?.[0]?.recursiveReadOnly, "its mode").to.equal("Enabled");
      },
    );

    requiring({ ...recursive, needs: { features: { recursiveReadOnlyMounts: false } } }).it(
      "leave it writable under IfPossible where the runtime cannot do otherwise, and say so in the status",
      () => checkIfPossible(false),
    );
  });
});
