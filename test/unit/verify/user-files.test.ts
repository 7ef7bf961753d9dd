import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { expect } from "chai";
import fc from "fast-check";
import { stringify } from "yaml";
import { explain, InputError } from "../../../lib/base/errors.js";
import { Budget } from "../../../lib/config/read/limits.js";
import { kindConfigOf, kubeletConfigOf, readUserFile } from "../../../lib/config/read/user-files.js";
import { readYaml } from "../../../lib/config/read/yaml-values.js";
import { check, CLUSTER, fields, KUBELET, patches } from "./support.js";

const readKubeletConfigFile = (path: string) => readUserFile(path).then(kubeletConfigOf);
const readKindConfigFile = (path: string) => readUserFile(path).then(kindConfigOf);

const settings = { maxPods: 61, failSwapOn: false, kubeReserved: { cpu: "100m" }, systemReserved: { cpu: "100m" } };
const whole = { kind: "KubeletConfiguration", apiVersion: "kubelet.config.k8s.io/v1beta1", ...settings };
const clean = stringify(whole);
const configMap = {
  apiVersion: "v1",
  kind: "ConfigMap",
  metadata: { name: "kubelet-config" },
  data: { kubelet: clean },
};

describe("a user's file", () => {
  let folder: string;
  before(async () => (folder = await mkdtemp(join(tmpdir(), "nodeproof test "))));
  after(() => rm(folder, { recursive: true }));

  async function saved(content: string | Buffer): Promise<string> {
    const path = join(folder, "my $(config).yaml");
    await writeFile(path, content);
    return path;
  }

  async function refusal(reading: Promise<unknown>): Promise<string> {
    const error = await reading.catch((thrown: unknown) => thrown);
    expect(error).to.be.instanceOf(InputError);
    return explain(error);
  }

  const forms = {
    YAML: clean,
    "JSON with tabs": JSON.stringify(whole, undefined, "\t"),
    "a BOM and CRLF": `\uFEFF${clean.replaceAll("\n", "\r\n")}`,
    "UTF-16": Buffer.from(`\uFEFF${clean}`, "utf16le"),
    "big-endian UTF-16": Buffer.from(`\uFEFF${clean}`, "utf16le").swap16(),
    "anchors and a merge key": `${KUBELET}<<: {maxPods: 1, failSwapOn: off}\nmaxPods: 61\nkubeReserved: &r {cpu: 100m}\nsystemReserved: *r`,
    "empty documents": `---\n# nothing\n---\n${clean}...\n---\n`,
    "kubeadm's documents": `kind: InitConfiguration\napiVersion: kubeadm.k8s.io/v1beta4\n---\n${clean}`,
    "two documents that add up": `${KUBELET}maxPods: 1\n---\n${clean}`,
    "/configz": JSON.stringify({ kubeletconfig: settings }),
    "the inside of /configz": JSON.stringify(settings),
    "kubeadm's ConfigMap": stringify(configMap),
    "a list of ConfigMaps": JSON.stringify({ kind: "List", items: [{ ...configMap, data: { a: "{" } }, configMap] }),
  };
  for (const [name, content] of Object.entries(forms)) {
    it(`reads the same as ${name}`, async () => {
      expect(await readKubeletConfigFile(await saved(content))).to.deep.equal(settings);
    });
  }

  it("places a finding inside a ConfigMap on its line of the file", () => {
    expect(
      check(`kind: ConfigMap\ndata:\n  kubelet: |\n    ${KUBELET.replaceAll("\n", "\n    ")}maxPod: 1`).diagnostics[0],
    ).to.match(/^error 6/);
  });

  const bomb = [..."bcdefghij"].map((name, index) => `${name}: &${name} [${`*${"abcdefghi"[index]},`.repeat(9)}]`);
  const unreadable: Record<string, [content: string | Buffer, message: RegExp]> = {
    "an empty file": ["# nothing\n", /is empty/],
    "a tab": [`${KUBELET}kubeReserved:\n\tcpu: 1m`, /:4: .*\nFix: Indent with spaces/],
    "an open bracket": [`${KUBELET}clusterDNS: [a\nmaxPods: 1`, /:4: not valid YAML/],
    "a repeated key": [`${KUBELET}maxPods: 1\nmaxPods: 2`, /:4: "maxPods" is already set on line 3/],
    "a missing ---": [KUBELET + KUBELET, /:3: .*\nFix: Put a line of ---/],
    "an unknown alias": [`${KUBELET}maxPods: *many`, /:3: the alias "\*many"/],
    "a template": [`${KUBELET}maxPods: {{ .pods }}`, /:3: .*\nFix: If this is a template/],
    "a no-break space": [`${KUBELET}kubeReserved:\n\u00A0\u00A0cpu: 1m`, /:4: a no-break space/],
    "a no-break space after a key": [`${KUBELET}maxPods:\u00A01`, /:3: a no-break space/],
    "a code fence": [`\`\`\`yaml\n${clean}\`\`\``, /:1: a Markdown code fence/],
    "a // comment": [`// mine\n${JSON.stringify(whole, undefined, 1)}`, /:1: a comment/],
    "Latin-1": [Buffer.from(`${KUBELET}staticPodPath: /caf\u00e9`, "latin1"), /:3: this is not valid UTF-8/],
    "one Latin-1 byte among UTF-8": [
      Buffer.concat([Buffer.from(`${KUBELET}staticPodPath: /caf\u00e9\n# `), Buffer.from([0xe9])]),
      /:4: this is not valid UTF-8/,
    ],
    "UTF-16 without its mark": [Buffer.from(clean, "utf16le"), /:1: .*UTF-16 with no byte order mark/],
    "binary data": [Buffer.from([0x7f, 0x45, 0x4c, 0x46, 2, 1, 1, 0]), /:1: .*not plain text/],
    "another resource": ["apiVersion: v1\nkind: Pod", /:1: there is no kind or kubelet config here, only Pod/],
    "another project's Cluster": ["apiVersion: cluster.x-k8s.io/v1beta1\nkind: Cluster", /no kind or kubelet config/],
    "two clusters": [`${CLUSTER}---\n${CLUSTER}`, /:4: a second kind config/],
    "a kind config": [CLUSTER, /--kind-config/],
    "more than 1 MiB": [clean.padEnd(2 ** 20 + 1, "#"), /larger than 1 MiB/],
    "deep nesting": [`${KUBELET}a: ${"[".repeat(500_000)}`, /:3: nested more than 32/],
    "an alias of itself": [`${KUBELET}a: &a [*a]`, /:3: nested more than 32/],
    "aliases that multiply": [`${KUBELET}a: &a [1]\n${bomb.join("\n")}`, /more than 20000 values/],
    "aliases of a long text": [`${KUBELET}a: &a ${"x".repeat(500_000)}\nb: [${"*a,".repeat(20)}]`, /4 MiB/],
    "too many nodes": [`${CLUSTER}nodes: [${"{},".repeat(65)}]`, /more than 64 nodes/],
  };
  for (const [name, [content, message]] of Object.entries(unreadable)) {
    it(`is refused for ${name}`, async () => {
      expect(await refusal(readKubeletConfigFile(await saved(content)))).to.match(message);
    });
  }

  it("may be exactly 1 MiB", async () => {
    expect(await readKubeletConfigFile(await saved(clean.padEnd(2 ** 20, "#")))).to.deep.equal(settings);
  });

  it("is refused when it is missing, a folder or endless", async () => {
    expect(await refusal(readKubeletConfigFile(join(folder, "none")))).to.include("no such file");
    expect(await refusal(readKubeletConfigFile(folder))).to.include("a folder");
    expect(await refusal(readKubeletConfigFile("/dev/zero"))).to.include("1 MiB");
  });

  it("gives a kind config as kind understands it", async () => {
    const text = `${CLUSTER}${patches("", `${fields("failSwapOn: no")}\n---\nkind: ClusterConfiguration`)}networking:\nnodes:\n- labels: {a: 1.10, b: yes}\n  extraMounts: [{hostPath: data}]`;
    expect(await readKindConfigFile(await saved(text))).to.deep.equal({
      kind: "Cluster",
      apiVersion: "kind.x-k8s.io/v1alpha4",
      kubeadmConfigPatches: ['{"kind":"KubeletConfiguration","failSwapOn":false}', '{"kind":"ClusterConfiguration"}'],
      nodes: [{ labels: { a: "1.10", b: "yes" }, extraMounts: [{ hostPath: resolve("data") }] }],
    });
  });

  it("is refused as a kind config where kind would refuse it", async () => {
    expect(await refusal(readKindConfigFile(await saved(`${CLUSTER}node: []`)))).to.match(/:3: .*\n.*nodes/);
    expect(await refusal(readKindConfigFile(await saved(CLUSTER + patches("", "a: 1\n b: 2"))))).to.match(
      /:5: not valid/,
    );
    expect(await refusal(readKindConfigFile(await saved(clean)))).to.include("--kubelet-config");
  });

  it("reads back any JSON value", () => {
    fc.assert(
      fc.property(fc.jsonValue({ maxDepth: 4 }), (value) => {
        const text = JSON.stringify({ value });
        expect(JSON.stringify(readYaml(text, new Budget("f"))[0]!.value)).to.equal(text);
      }),
      { seed: 4, numRuns: 200 },
    );
  });

  it("gets diagnostics or an InputError, whatever stands in its fields", () => {
    const key = fc.constantFrom(
      ...`nodes role labels featureGates networking kind patch op path value kubeadmConfigPatches maxPods evictionHard
      kubeadmConfigPatchesJSON6902 containerdConfigPatches extraMounts nodeRegistration kubeletExtraArgs reservedMemory
      kubeReserved cpu memoryManagerPolicy __proto__ constructor`.split(/\s+/),
    );
    const word = fc.constantFrom(
      null,
      1,
      true,
      "",
      "worker",
      "add",
      "/maxPods",
      "Static",
      "KubeletConfiguration",
      "JoinConfiguration",
    );
    const { mapping } = fc.letrec<{ value: unknown; mapping: object }>((tie) => ({
      value: fc.oneof(
        { maxDepth: 4 },
        word,
        tie("mapping"),
        fc.array(tie("value"), { maxLength: 2 }),
        tie("value").map((v) => JSON.stringify(v)),
      ),
      mapping: fc.dictionary(key, tie("value"), { maxKeys: 4 }),
    }));
    const kinds = fc.constantFrom("KubeletConfiguration", "InitConfiguration");
    fc.assert(
      fc.property(mapping, mapping, kinds, fc.boolean(), (outer, inner, kind, apply) => {
        const kubeadmConfigPatches = [JSON.stringify({ ...inner, kind })];
        const cluster = {
          kubeadmConfigPatches,
          nodes: [{ kubeadmConfigPatches }, { role: "worker" }],
          ...outer,
          kind: "Cluster",
        };
        for (const document of [cluster, { ...inner, kind: "KubeletConfiguration" }]) {
          try {
            for (const { problem } of check(JSON.stringify(document), { apply }).failed)
              expect(problem!.message).to.match(/^f:1: /);
          } catch (error) {
            if (!(error instanceof InputError)) throw error;
          }
        }
      }),
      { seed: 4, numRuns: 200 },
    );
  });
});
