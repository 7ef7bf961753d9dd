import { expect } from "chai";
import { flagsOf } from "../../../lib/config/kind/nodes.js";
import { nodesAsBooted } from "../../../lib/commands/verify/judge/node-files.js";
import { check, CLUSTER, fields, flags, patches } from "./support.js";

const NEW = "1.36.1";
const api = (name: string, patch: string): string => `apiVersion: kubeadm.k8s.io/${name}\n${patch}`;
const listed = (items: string): string => `kind: InitConfiguration\nnodeRegistration:\n  kubeletExtraArgs: [${items}]`;
const [asMap, asList] = [flags("Init", "max-pods: '61'"), listed("{name: max-pods, value: '61'}")];

function checked(text: string, version: string) {
  const { plan, diagnostics } = check(CLUSTER + text, { version });
  return {
    problems: diagnostics.filter((finding) => !finding.startsWith("note")),
    asked: plan.nodes[0]!.settings.map(({ path, asked }) => `${path.join()}=${String(asked)}`),
    booted: nodesAsBooted(plan.cluster, plan.version)[0]!,
  };
}

describe("verify and the kubeadm API that kind writes", () => {
  const operation = '[{op: add, path: /nodeRegistration/kubeletExtraArgs/-, value: {name: max-pods, value: "61"}}]';
  const reaching: Record<string, [text: string, ...versions: string[]]> = {
    "a list in a v1beta4 patch": [patches("", api("v1beta4", asList)), NEW, "1.41.0"],
    "a list in a patch for any API": [patches("", asList), NEW],
    "a mapping in a patch for any API": [patches("", asMap), NEW, "1.35.0"],
    "a JSON patch of the list": [
      `kubeadmConfigPatchesJSON6902: [{kind: InitConfiguration, patch: '${operation}'}]`,
      NEW,
    ],
    "one patch for each API": [patches("", api("v1beta3", asMap), api("v1beta4", asList)), NEW, "1.34.3"],
  };
  for (const [name, [text, ...versions]] of Object.entries(reaching)) {
    it(`adds ${name} to kind's own flags`, () => {
      for (const version of versions) {
        const { problems, asked, booted } = checked(text, version);
        expect([problems, asked], version).to.deep.equal([[], ["max-pods=61"]]);
        expect([...flagsOf(booted).keys()]).to.have.members(["node-ip", "provider-id", "node-labels", "max-pods"]);
      }
    });
  }

  const wrong: Record<string, [text: string, version: string, finding: RegExp]> = {
    "a mapping in a v1beta4 patch": [
      patches("", api("v1beta4", asMap)),
      NEW,
      /^error 8: .*silently drops this mapping/,
    ],
    "an entry with no name": [patches("", listed("{max-pods: '61'}")), NEW, /^error 7: .*has no name/],
    "a number in a list": [patches("", listed("{name: max-pods, value: 61}")), NEW, /^fatal 7: .*Put it in quotes/],
    "a listed flag over a field": [patches("", fields("maxPods: 9"), asList), NEW, /^error 6: .*--max-pods=61/],
    "only a v1beta3 patch": [
      patches("", api("v1beta3", asMap)),
      NEW,
      /^error 5: .*v1beta4.* as a list of name and value/,
    ],
    "only a v1beta4 patch": [patches("", api("v1beta4", asList)), "1.35.0", /^error 5: .*as NAME: VALUE entries/],
    "a patch for another API that sets something else": [
      patches("", api("v1beta3", flags("Init", "v: '4'")), api("v1beta4", asList)),
      "1.34.3",
      /^error 10: .*matches nothing/,
    ],
  };
  for (const [name, [text, version, finding]] of Object.entries(wrong)) {
    it(`reports ${name} on ${version}`, () => expect(checked(text, version).problems.join("\n")).to.match(finding));
  }

  it("takes a listed flag that would hide the kubelet out of the boot", () => {
    const { booted } = checked(patches("", listed("{name: hostname-override, value: other}")), NEW);
    expect([...flagsOf(booted).keys()]).to.have.members(["node-ip", "provider-id", "node-labels"]);
  });

  it("adds certSANs to kind's own", () => {
    const { booted } = checked(patches("", "kind: ClusterConfiguration\napiServer: {certSANs: [a.test]}"), NEW);
    expect(booted.documents.get("ClusterConfiguration")).to.have.deep.nested.property("apiServer.certSANs", [
      "localhost",
      "127.0.0.1",
      "a.test",
    ]);
  });

  it("passes over a containerd patch for another config version", () => {
    const patch = (version: number, line: string): string =>
      `- |\n  version = ${version}\n  [plugins."io.containerd.grpc.v1.cri".registry]\n  ${line}\n`;
    const [mirrors, folder] = [patch(2, "mirrors.a.endpoint = []"), patch(3, 'config_path = "/a"')];
    expect(checked(`containerdConfigPatches:\n${mirrors}${folder}`, NEW).problems).to.deep.equal([]);
    expect(checked(`containerdConfigPatches:\n${folder}`, NEW).problems.join()).to.match(
      /^warning 4: .*skip this patch/,
    );
  });
});
