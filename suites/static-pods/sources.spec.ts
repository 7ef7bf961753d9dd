import {
  eventually,
  expect,
  present,
  requiring,
  restartingPod,
  uniqueName,
  untilContainersWith,
  useNode,
  writeStaticPod,
  type Pod,
} from "nodeproof";
import { kubeletPods } from "../support/kubelet-pods.js";
import { QUICK_SYNC } from "./requirements.js";
import { servedAtUrl } from "./server.js";

describe("StaticPods", () => {
  const node = useNode(QUICK_SYNC);

  const named = (name: string): Pod => ({
    ...restartingPod({ first: `# ${name}` }),
    metadata: { name, namespace: node.namespace, labels: { from: "manifest" }, annotations: { note: "kept" } },
  });

  function untilMirrored(name: string): Promise<Pod> {
    const runs = async (): Promise<Pod> => {
      const mirror = await node.api.find<Pod>(`/api/v1/namespaces/${node.namespace}/pods/${name}-${node.name}`);
      expect(mirror?.status?.phase).to.equal("Running");
      return present(mirror, "the mirror pod");
    };
    return eventually(`the mirror of ${name} is Running`, runs);
  }

  it("runs a YAML file with its labels, and skips hidden, broken and invalid files beside it", async () => {
    const { stringify } = await import("yaml");
    const folder = String((await node.configz()).staticPodPath);
    const name = uniqueName("yaml");
    const invalid = { ...named("invalid"), spec: { containers: [] } };
    await node.writeFile(`${folder}/.${name}.json`, JSON.stringify(named("hidden")));
    await node.writeFile(`${folder}/${name}-broken.yaml`, `{ namespace: "${node.namespace}", [`);
    await node.writeFile(`${folder}/${name}-invalid.json`, JSON.stringify(invalid));
    await node.writeFile(`${folder}/${name}-mistyped.json`, JSON.stringify({ ...invalid, spec: { containers: 1 } }));
    await node.writeFile(`${folder}/${name}-cut.json`, JSON.stringify(named("cut")).slice(0, -2));
    await node.writeFile(`${folder}/${name}.yaml`, stringify({ ...named(name), noSuchField: 1 }));
    const { metadata } = await untilMirrored(name);

    expect(metadata?.labels).to.include({ from: "manifest" });
    expect(metadata?.annotations).to.include({ note: "kept" }).and.to.have.property("kubernetes.io/config.mirror");
    expect((await kubeletPods(node)).map((pod) => pod.metadata?.name)).to.deep.equal([`${name}-${node.name}`]);
  });

  it("runs the one file that staticPodPath names, and none beside it", async () => {
    const folder = await node.scratchFolder();
    const name = uniqueName("named");
    for (const each of [name, "beside"]) await node.writeFile(`${folder}/${each}.json`, JSON.stringify(named(each)));
    // The pod would outlive the spec under these settings.
    node.defer(() => node.kubelet.reconfigure({}));
    await node.kubelet.reconfigure({ kubelet: { staticPodPath: `${folder}/${name}.json` } });
    await untilMirrored(name);

    expect((await kubeletPods(node)).map((pod) => pod.metadata?.name)).to.deep.equal([`${name}-${node.name}`]);
  });

  requiring({ versions: ">=1.34", labels: ["PreventStaticPodAPIReferences"] }).it(
    "refuses a pod that refers to a ConfigMap, a Secret or a service account",
    async () => {
      for (const options of [
        { volumes: { config: { configMap: { name: "any", optional: true } } } },
        { container: { envFrom: [{ secretRef: { name: "any", optional: true } }] } },
        { spec: { serviceAccountName: "default" } },
      ]) {
        await writeStaticPod(node, restartingPod(options));
      }
      // The kubelet reads the files in the order of their writing.
      const { metadata } = await (await writeStaticPod(node, restartingPod())).untilMirrored();

      expect((await kubeletPods(node)).map((pod) => pod.metadata?.name)).to.deep.equal([metadata?.name]);
    },
  );

  it("runs the pods that staticPodURL lists, and stops one that it drops", async () => {
    const path = await node.scratchFolder();
    const [kept, dropped] = [uniqueName("kept"), uniqueName("dropped")];
    const serve = (names: string[]): Promise<void> =>
      node.writeFile(
        `${path}/pods.json`,
        JSON.stringify({ apiVersion: "v1", kind: "PodList", items: names.map(named) }),
      );
    await serve([kept, dropped]);
    const kubelet = await servedAtUrl(node, path, "pods.json");
    // A pod from the URL would outlive the spec under these settings.
    node.defer(() => node.kubelet.reconfigure({}));
    await node.kubelet.reconfigure({ kubelet });
    for (const name of [kept, dropped]) {
      expect((await untilMirrored(name)).metadata?.annotations).to.include({ "kubernetes.io/config.source": "http" });
      await untilContainersWith(node, name, 1);
    }
    await serve([kept]);

    await untilContainersWith(node, dropped, 0);
    await untilContainersWith(node, kept, 1);
  });
});
