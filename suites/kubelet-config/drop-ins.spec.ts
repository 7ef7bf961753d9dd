import { check, checkEach, expect, requiring, useNode, type KubeletSettings } from "nodeproof";

type Fields = Record<string, unknown>;

const FOLDER = "/etc/kubernetes/nodeproof.conf.d";
const HEADER = { apiVersion: "kubelet.config.k8s.io/v1beta1", kind: "KubeletConfiguration" };

/** The main file's value, the drop-in's, and the result where that is not simply the drop-in's. */
const KINDS_OF_FIELD: { does: string; did?: string; file: Fields; dropIn: Fields; merged?: Fields }[] = [
  {
    does: "replaces numbers, strings, durations and whole lists",
    did: "replaces numbers, strings and durations",
    file: {
      maxPods: 51,
      podPidsLimit: 900,
      containerLogMaxSize: "7Mi",
      clusterDomain: "file.test",
      syncFrequency: "41s",
      clusterDNS: ["10.96.0.11", "10.96.0.12"],
    },
    dropIn: {
      maxPods: 52,
      podPidsLimit: 901,
      containerLogMaxSize: "8Mi",
      clusterDomain: "in.test",
      syncFrequency: "42s",
      clusterDNS: ["10.96.0.13"],
    },
  },
  {
    does: "replaces a path that has a default",
    file: { maxPods: 51, resolvConf: null, volumePluginDir: null },
    dropIn: { maxPods: 52, resolvConf: "/dev/null", volumePluginDir: "/var/lib/nodeproof-plugins" },
  },
  {
    does: "sets false and zero over other values",
    file: { cpuCFSQuota: true, enableProfilingHandler: true, registryPullQPS: 7, nodeStatusMaxImages: 9 },
    dropIn: { cpuCFSQuota: false, enableProfilingHandler: false, registryPullQPS: 0, nodeStatusMaxImages: 0 },
  },
  {
    does: "restores a default over another value",
    file: { maxPods: 51, serializeImagePulls: false, containerLogMaxSize: "7Mi" },
    dropIn: { maxPods: 110, serializeImagePulls: true, containerLogMaxSize: "10Mi" },
  },
  {
    does: "merges a map key by key, and a structure field by field",
    did: "merges a map key by key",
    file: {
      systemReserved: { cpu: "10m", memory: "10Mi", pid: "10" },
      authorization: { mode: "Webhook", webhook: { cacheAuthorizedTTL: "41s", cacheUnauthorizedTTL: "11s" } },
    },
    dropIn: {
      systemReserved: { memory: "20Mi", "ephemeral-storage": "1Mi" },
      authorization: { webhook: { cacheUnauthorizedTTL: "12s" } },
    },
    merged: {
      systemReserved: { cpu: "10m", memory: "20Mi", pid: "10", "ephemeral-storage": "1Mi" },
      authorization: { mode: "Webhook", webhook: { cacheAuthorizedTTL: "41s", cacheUnauthorizedTTL: "12s" } },
    },
  },
];

function withDropIns(dropIns: Record<string, Fields>, { kubelet, flags = [] }: KubeletSettings = {}): KubeletSettings {
  const files = Object.entries(dropIns).map(
    ([name, fields]) => [`${FOLDER}/${name}`, JSON.stringify({ ...HEADER, ...fields })] as const,
  );
  return { kubelet, flags: [`--config-dir=${FOLDER}`, ...flags], files: Object.fromEntries(files) };
}

describe("KubeletConfig", () => {
  const node = useNode({
    versions: ">=1.28",
    byVersion: [{ versions: "<1.30", env: { KUBELET_CONFIG_DROPIN_DIR_ALPHA: "on" } }],
    labels: ["Disruptive"],
  });

  async function configWith(dropIns: Record<string, Fields>, settings?: KubeletSettings): Promise<Fields> {
    await node.kubelet.reconfigure(withDropIns(dropIns, settings), { prove: false });
    return node.configz();
  }

  for (const { does, did, file, dropIn, merged = dropIn } of KINDS_OF_FIELD) {
    const formerTitle = did && `KubeletConfig takes a drop-in that ${did}`;
    requiring({ formerTitle }).it(`takes a drop-in that ${does}`, async () => {
      const config = await configWith({ "10.conf": dropIn }, { kubelet: file });

      checkEach(Object.entries(merged), ([field, value]) =>
        check(field, config[field], (it) => it.to.deep.equal(value)),
      );
    });
  }

  it("leaves every field that a drop-in omits as it was", async () => {
    const kubelet = { cpuCFSQuota: false, resolvConf: "/dev/null", containerLogMaxFiles: 3, syncFrequency: "41s" };
    await node.kubelet.reconfigure({ kubelet });
    const before = await node.configz();

    expect(await configWith({ "10.conf": { maxPods: 53 } }, { kubelet })).to.deep.equal({ ...before, maxPods: 53 });
  });

  it("applies drop-ins in the alphanumeric order of their names", async () => {
    const config = await configWith({
      "9-last.conf": { maxPods: 59 },
      "10-first.conf": { maxPods: 51, registryBurst: 21, eventBurst: 31 },
      "20-second.conf": { maxPods: 52, registryBurst: 22 },
    });

    expect(config).to.include({ maxPods: 59, registryBurst: 22, eventBurst: 31 });
  });

  it("reads only the drop-ins whose names end in .conf", async () => {
    const dropIns = { "10.conf": { maxPods: 54 }, "20.yaml": { maxPods: 55 }, "30.conf.bak": { maxPods: 56 } };

    expect(await configWith(dropIns)).to.include({ maxPods: 54 });
  });

  it("lets a flag win over a drop-in", async () => {
    const config = await configWith({ "10.conf": { maxPods: 57, registryBurst: 23 } }, { flags: ["--max-pods=58"] });

    expect(config).to.include({ maxPods: 58, registryBurst: 23 });
  });

  it("refuses a drop-in with an invalid value, and names it", async () => {
    const words = await node.kubelet.refusal(withDropIns({ "10.conf": { imageGCHighThresholdPercent: 101 } }));

    expect(words).to.match(/imageGCHighThresholdPercent/i);
  });

  it("refuses a drop-in with a value of the wrong type, and names it", async () => {
    expect(await node.kubelet.refusal(withDropIns({ "10.conf": { maxPods: "many" } }))).to.match(/maxPods/i);
  });

  it("refuses a drop-in that is cut short, and names its file", async () => {
    const files = { [`${FOLDER}/10.conf`]: JSON.stringify({ ...HEADER, maxPods: 51 }).slice(0, -2) };

    expect(await node.kubelet.refusal({ ...withDropIns({}), files })).to.include("10.conf");
  });

  it("takes the known fields of a drop-in that has an unknown one", async () => {
    expect(await configWith({ "10.conf": { noSuchField: 1, maxPods: 51 } })).to.include({ maxPods: 51 });
  });
});
