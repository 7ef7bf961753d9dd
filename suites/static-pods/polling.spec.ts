import { eventually, expect, promptly, restartingPod, useNode, type KubeletSettings } from "nodeproof";
import { kubeletPods } from "../support/kubelet-pods.js";
import { servedAtUrl } from "./server.js";

const FILE = "pod.json";

describe("StaticPods", () => {
  const node = useNode({ labels: ["Disruptive"] });

  async function checkPolled(settingsFor: (folder: string) => Promise<KubeletSettings["kubelet"]>): Promise<void> {
    const folder = await node.scratchFolder();
    const write = (edition: string): Promise<void> => {
      const metadata = { name: "polled", namespace: node.namespace, labels: { edition } };
      return node.writeFile(`${folder}/${FILE}`, JSON.stringify({ ...restartingPod(), metadata }));
    };
    const untilSeen = (edition: string): Promise<unknown> =>
      eventually(`the kubelet has the ${edition} edition`, async () =>
        expect((await kubeletPods(node)).map(({ metadata }) => metadata?.labels?.edition)).to.include(edition),
      );
    await write("first");
    const kubelet = await settingsFor(folder);
    // The pod would outlive the spec under these settings.
    node.defer(() => node.kubelet.reconfigure({}));
    await node.kubelet.reconfigure({ kubelet });
    await untilSeen("first");

    // By default the kubelet looks every 20 s.
    await promptly("seconds until it has seen two changes", 18, async () => {
      for (const edition of ["second", "third"]) {
        await write(edition);
        await untilSeen(edition);
      }
    });
  }

  it("notices a change behind a link, of which inotify tells nothing, at fileCheckFrequency", () =>
    checkPolled(async (folder) => {
      const staticPodPath = await node.scratchFolder();
      await node.sh('ln -s "$1" "$2"', `${folder}/${FILE}`, `${staticPodPath}/${FILE}`);
      return { staticPodPath, fileCheckFrequency: "1s" };
    }));

  it("notices a change at staticPodURL at httpCheckFrequency", () =>
    checkPolled((folder) => servedAtUrl(node, folder, FILE)));
});
