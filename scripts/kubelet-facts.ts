// Writes fixtures/kubelet-facts/ from the real kubelet and kubeadm of each minor in fixtures/versions.yaml.
// Usage: npx tsx scripts/kubelet-facts.ts [FOLDER...]
// A folder that holds both binaries stands in for the package of its minor, or adds a minor that has no package.
// from-source.yaml and gate-dependencies.json are written from the source, and are left as they are.
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { exec, tryExec } from "../lib/base/exec.js";
import { fixturePath } from "../lib/base/paths.js";
import { withCondaPackages } from "../lib/providers/kind/engine/conda.js";
import { versionCatalogue } from "../lib/model/catalogue.js";
import { KubernetesVersion } from "../lib/model/version.js";
import { KUBEADM_KINDS, kubeadmReads } from "../lib/config/facts/facts.js";
import { readFlags } from "./kubelet-facts-flags.js";
import { readGates } from "./kubelet-facts-gates.js";
import { memoryAtHelp } from "./kubelet-facts-memory.js";
import { GoTypes } from "./kubelet-facts-types.js";

type Facts = Record<string, string>;

interface Release {
  version: KubernetesVersion;
  tables: Record<string, Facts>;
}

/** kubeadm's documents in each API version that a kind writes for this release. */
function kubeadmTables(kubeadm: GoTypes, version: KubernetesVersion): Record<string, Facts> {
  const older = version.is("<1.23") ? "v1beta2" : "v1beta3";
  const describe = (api: string, kind: string): Facts =>
    kubeadmReads(`kubeadm.k8s.io/${api}`, version) ? kubeadm.describe(`${api}.${kind}`) : {};
  return Object.fromEntries(
    KUBEADM_KINDS.flatMap((kind) => [
      [kind, describe(older, kind)],
      [`${kind}.v1beta4`, describe("v1beta4", kind)],
    ]),
  );
}

async function inspect(folder: string): Promise<Release> {
  const kubelet = join(folder, "kubelet");
  const version = KubernetesVersion.of((await exec(kubelet, ["--version"])).replace("Kubernetes ", ""));
  const { stdout, stderr } = await tryExec(kubelet, ["--help"]);
  const memory = await memoryAtHelp(kubelet);
  const fields = new GoTypes(memory).describe("v1beta1.KubeletConfiguration");
  const kubeadm = new GoTypes(await memoryAtHelp(join(folder, "kubeadm")));
  console.log(`read ${version.toString()}`);
  return {
    version,
    tables: {
      KubeletConfiguration: fields,
      gates: readGates(memory, stdout + stderr, version.minor),
      flags: await readFlags(kubelet, memory, stdout + stderr, Object.keys(fields)),
      ...kubeadmTables(kubeadm, version),
      KubeProxyConfiguration: kubeadm.describe("v1alpha1.KubeProxyConfiguration"),
    },
  };
}

/** Such as {"1.17-1.25": "beta on", "1.29-1.32": "ga on locked"}. */
function history(releases: Release[], table: string, name: string): Facts {
  const values = releases.map(({ tables }) => tables[table]![name]);
  const ranges: Facts = {};
  for (let [first, last] = [0, 0]; last < values.length; last++) {
    const value = values[last];
    if (value === values[last + 1]) continue;
    if (value) ranges[`${releases[first]!.version.series}-${releases[last]!.version.series}`] = value;
    first = last + 1;
  }
  return ranges;
}

async function writeTable(releases: Release[], table: string): Promise<void> {
  const names = [...new Set(releases.flatMap(({ tables }) => Object.keys(tables[table]!)))].sort();
  const lines = names.map((name) => `${JSON.stringify(name)}: ${JSON.stringify(history(releases, table, name))}`);
  await writeFile(fixturePath("kubelet-facts", `${table}.json`), `{\n${lines.join(",\n")}\n}\n`);
}

const releases: Release[] = [];
for (const folder of process.argv.slice(2)) releases.push(await inspect(folder));
for (const { version } of versionCatalogue().packages.toReversed()) {
  if (releases.some((release) => release.version.series === KubernetesVersion.of(version).series)) continue;
  releases.push(await withCondaPackages([`kubernetes-node=${version}`], undefined, inspect));
}
releases.sort((a, b) => a.version.minor - b.version.minor);
for (const table of Object.keys(releases[0]!.tables)) await writeTable(releases, table);
const inspected = JSON.stringify(releases.map(({ version }) => version.toString()));
await writeFile(fixturePath("kubelet-facts", "releases.json"), `${inspected}\n`);
