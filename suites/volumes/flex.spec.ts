import { eventually, expect, pods, uniqueName, useNode } from "nodeproof";

const FOLDER = "/kind/flex-volumes";

/** Mounts a tmpfs that holds the options of its call, and writes down each call's name. */
const DRIVER = `#!/bin/sh
echo "$1" >>${FOLDER}/calls
case $1 in
  init) echo '{"status":"Success","capabilities":{"attach":false}}'; exit ;;
  mount) mkdir -p "$2" && mount -t tmpfs -o size=64k flex "$2" && echo "$3" >"$2/options" ;;
  unmount) umount "$2" ;;
  *) echo '{"status":"Not supported"}'; exit ;;
esac && echo '{"status":"Success"}'
`;

describe("Volumes", () => {
  const node = useNode({ labels: ["Disruptive"] });

  it("of a FlexVolume driver in volumePluginDir are mounted with their options, and unmounted in the end", async () => {
    const program = `${FOLDER}/plugins/nodeproof.test~flex/flex`;
    node.defer(async () => {
      // A kubelet that watches the folder makes it again as soon as it is gone.
      await node.kubelet.reconfigure({});
      await node.sh('rm -rf "$1"', FOLDER);
    });
    await node.sh('mkdir -p "$(dirname "$1")"; printf %s "$2" >"$1"; chmod +x "$1"', program, DRIVER);
    const volumePluginDir = `${FOLDER}/plugins`;
    // The field came with 1.19.
    await node.kubelet.reconfigure(
      node.version.is(">=1.19")
        ? { kubelet: { volumePluginDir } }
        : { flags: [`--volume-plugin-dir=${volumePluginDir}`] },
    );
    const [name, driver] = [uniqueName("flex"), "nodeproof.test/flex"];
    const secret = { metadata: { name }, type: driver, stringData: { login: "of the driver" } };
    await node.create(`/api/v1/namespaces/${node.namespace}/secrets`, secret);
    const flexVolume = { driver, fsType: "own", readOnly: true, secretRef: { name }, options: { colour: "green" } };
    const pod = await node.run(pods.idle({ volumes: { data: { flexVolume } } }));
    const options = JSON.parse(await pod.sh("cat /data/options 2>/dev/null || echo {}")) as object;
    await pod.delete();
    await pod.untilGone();

    expect(options, "the options of the mount").to.include({
      colour: "green",
      "kubernetes.io/fsType": "own",
      "kubernetes.io/readwrite": "ro",
      "kubernetes.io/secret/login": btoa("of the driver"),
      "kubernetes.io/pod.uid": pod.uid,
    });
    await eventually("the driver has unmounted it", async () =>
      expect((await node.readFile(`${FOLDER}/calls`)).split("\n")).to.include("unmount"),
    );
  });
});
