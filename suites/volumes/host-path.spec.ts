import { awaitFile, expect, loggingPod, pods, requiring, useNode } from "nodeproof";
import { CONFORMANCE } from "../support/labels.js";
import {
  FS_GROUP,
  listFiles,
  outputOf,
  parseFacts,
  parseFiles,
  READ_ONLY,
  textsOf,
  tryWriting,
} from "./support/files.js";
import { submitBlocked, untilMountFails, untilWaiting } from "./support/waits.js";

/** Each type, and what `stat` calls a path of that type. */
const TYPES = {
  Directory: "directory",
  File: "regular file",
  Socket: "socket",
  CharDevice: "character special file",
  BlockDevice: "block special file",
};

/** Devices of a number that is kept for local use, which nothing opens. The socket is made by a pod. */
const MAKE_EACH_TYPE = 'cd "$1"; mkdir Directory; echo >File; mknod CharDevice c 240 0; mknod BlockDevice b 240 0';

function hostPath(path: string, type?: string): object {
  return { hostPath: { path, type } };
}

describe("Volumes", () => {
  describe("of a hostPath", () => {
    const node = useNode({ access: "host" });
    const conformance = requiring(CONFORMANCE);

    conformance.it("have the mode and owner of the node's folder, whatever fsGroup is", async () => {
      const path = `${await node.scratchFolder()}/folder`;
      await node.sh('mkdir -m 1753 "$1"; chown 12:34 "$1"', path);
      const spec = { securityContext: { fsGroup: FS_GROUP } };
      const manifest = loggingPod("stat -c '%a %u:%g' /host", { volumes: { host: hostPath(path) }, spec });

      expect(await outputOf(node, manifest)).to.equal("1753 12:34");
    });

    conformance.it("are read and written in place, and outlast their pod", async () => {
      const path = await node.scratchFolder();
      await node.sh('printf "from the node" >"$1/in"', path);
      const script = 'echo "$(cat /host/in), through the pod" >/host/out';
      const pod = await node.submit(loggingPod(script, { volumes: { host: hostPath(path) } }));
      await pod.untilPhase("Succeeded");
      await pod.delete();
      await pod.untilGone();

      expect(await node.sh('cat "$1/out"', path)).to.equal("from the node, through the pod");
    });

    conformance.it("show only their subPath, which outlasts its pod too", async () => {
      const path = await node.scratchFolder();
      await node.sh('cd "$1"; mkdir part; printf inside >part/file; printf outside >other', path);
      const volumeMounts = ["part", "new"].map((subPath) => ({ name: "host", mountPath: `/${subPath}`, subPath }));
      const script = `printf written >/new/file; ${listFiles("/part")}`;
      const pod = await node.submit(
        loggingPod(script, { volumes: { host: hostPath(path) }, container: { volumeMounts } }),
      );
      await pod.untilPhase("Succeeded");
      expect(textsOf(parseFiles(await pod.logs()))).to.deep.equal({ "/part/file": "inside" });
      await pod.delete();
      await pod.untilGone();

      expect(await node.sh('cd "$1"; cat part/file new/file', path)).to.equal("insidewritten");
    });

    it("refuse even root's writes at a read-only mount", async () => {
      const volumeMounts = [
        { name: "host", mountPath: "/open" },
        { name: "host", mountPath: "/closed", readOnly: true },
      ];
      const volumes = { host: hostPath(await node.scratchFolder()) };
      const manifest = loggingPod(tryWriting("/open/a", "/closed/b"), { volumes, container: { volumeMounts } });

      expect(parseFacts(await outputOf(node, manifest))).to.deep.equal({
        "/open/a": "written",
        "/closed/b": READ_ONLY,
      });
    });

    it("make a missing path for DirectoryOrCreate and FileOrCreate, and leave one that exists", async () => {
      const path = await node.scratchFolder();
      await node.sh('cd "$1"; mkdir -m 700 old-folder; printf kept >old-file; chmod 600 old-file', path);
      const volumes = {
        "new-folder": hostPath(`${path}/new/folder`, "DirectoryOrCreate"),
        "new-file": hostPath(`${path}/new-file`, "FileOrCreate"),
        "old-folder": hostPath(`${path}/old-folder`, "DirectoryOrCreate"),
        "old-file": hostPath(`${path}/old-file`, "FileOrCreate"),
      };
      const output = await outputOf(node, loggingPod("stat -c '%n: %a %F' /new-* /old-*", { volumes }));

      expect(parseFacts(output)).to.deep.equal({
        "/new-folder": "755 directory",
        "/new-file": "644 regular empty file",
        "/old-folder": "700 directory",
        "/old-file": "600 regular file",
      });
    });

    it("accept a path of each type, and no path of another", async () => {
      const path = await node.scratchFolder();
      await node.sh(MAKE_EACH_TYPE, path);
      // The only program in the image that makes a socket is syslogd, which follows this link.
      const makeSocket = `ln -s /host/Socket /dev/log; syslogd -n -O /dev/null & ${awaitFile("/host/Socket")}`;
      await outputOf(node, loggingPod(makeSocket, { volumes: { host: hostPath(path) } }));
      const types = Object.keys(TYPES);
      const volumesAt = (shift: number): Record<string, object> =>
        Object.fromEntries(
          types.map((type, at) => [type.toLowerCase(), hostPath(`${path}/${types.at(at - shift)}`, type)]),
        );
      const paths = types.map((type) => `/${type.toLowerCase()}`).join(" ");
      const output = await outputOf(node, loggingPod(`stat -c %F ${paths}`, { volumes: volumesAt(0) }));
      expect(output.split("\n"), "what the pod finds").to.deep.equal(Object.values(TYPES));

      const mismatched = await submitBlocked(node, pods.idle({ volumes: volumesAt(1) }));
      for (const type of types) await untilMountFails(mismatched, type.toLowerCase(), "hostPath type check failed");
      await untilWaiting(mismatched, "ContainerCreating");
    });

    it("make nothing for Directory and File, and no parent for FileOrCreate", async () => {
      const path = await node.scratchFolder();
      const volumes = {
        folder: hostPath(`${path}/folder`, "Directory"),
        file: hostPath(`${path}/file`, "File"),
        orphan: hostPath(`${path}/parent/file`, "FileOrCreate"),
      };
      const pod = await submitBlocked(node, pods.idle({ volumes }));
      for (const name of Object.keys(volumes)) await untilMountFails(pod, name, path);
      await untilWaiting(pod, "ContainerCreating");

      expect(await node.sh('find "$1"', path), "what is on the node").to.equal(path);
    });
  });
});
