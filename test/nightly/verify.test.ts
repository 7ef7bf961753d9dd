import { expect } from "chai";
import { parse } from "yaml";
import type { PlainObject } from "../../lib/base/objects.js";
import type { KindNodeAccess } from "../../lib/providers/kind/node/node-container.js";
import { KindAccess } from "../../lib/providers/kind/access.js";
import { containersOf, removeCluster } from "../../lib/providers/kind/ownership.js";
import { withEngine } from "../../lib/providers/kind/engine/engine.js";
import { CONFIG_FILE } from "../../lib/kubelet/node-files.js";
import { KubeletRefusal } from "../../lib/kubelet/readiness.js";
import { documentedExamples, isIntegrationExample, runExample, verify, type Verified } from "../unit/verify/command.js";
import { CLUSTER, fields, flags, KUBELET, node, patches, refusals } from "../unit/verify/support.js";

const VERSION = ["--kubernetes", "1.34.3"];
const { signal } = new AbortController();

function outcomes({ run }: Verified): Record<string, string> {
  return Object.fromEntries(
    run!.cases.filter(({ kind }) => kind === "setting").map(({ id, outcome }) => [id, outcome]),
  );
}

/** Lends the worker of the cluster that a run kept, through the kubeconfig that it printed, and then removes the cluster. */
function withKeptWorker({ output }: Verified, use: (worker: KindNodeAccess) => Promise<void>): Promise<void> {
  const [, name = "", kubeconfig = ""] = /kept the cluster (\S+); use KUBECONFIG=(\S+),/.exec(output) ?? [];
  expect(name, output).to.not.equal("");
  return withEngine(signal, async (engine) => {
    try {
      const access = await KindAccess.open({ provider: "kind", name, kubeconfig, engine: engine.env });
      await use(access.node(`${name}-worker`, signal));
    } finally {
      await removeCluster(engine, name);
      expect(await containersOf(engine, name)).to.deep.equal([]);
    }
  });
}

describe("nodeproof verify on real clusters", function () {
  this.timeout(900_000);

  for (const example of documentedExamples()) {
    if (example.args.includes("--offline") || isIntegrationExample(example)) continue;
    it(`does what the guide shows for ${example.args.join(" ")}`, () => runExample(example, ...VERSION));
  }

  it("applies each node's settings on IPv6 with a mirror, and hands over the cluster", async () => {
    const mirror =
      '[plugins."io.containerd.grpc.v1.cri".registry.mirrors."cache:5000"]\n  endpoint = ["http://cache:5000"]';
    const file = [
      `${CLUSTER}networking: {ipFamily: ipv6}\ncontainerdConfigPatches:\n- |\n  ${mirror}\nnodes:\n`,
      node("control-plane", fields("podPidsLimit: 999")),
      node("worker", fields("cpuManagerPolicy: static\nreservedSystemCPUs: '0'")),
    ];
    const result = await verify(["-", "--apply", "--keep", "always", ...VERSION], file.join(""));
    await withKeptWorker(result, async ({ shell, endpoints, control }) => {
      expect(result.exitCode, result.output).to.equal(0);
      expect(outcomes(result)).to.deep.equal({
        "control-plane/podPidsLimit": "passed",
        "worker/cpuManagerPolicy": "passed",
        "worker/reservedSystemCPUs": "passed",
        "worker/podPidsLimit": "passed",
      });
      expect(JSON.parse(await shell.readFile("/var/lib/kubelet/cpu_manager_state"))).to.include({
        policyName: "static",
      });
      expect(await endpoints.configz()).to.include({ podPidsLimit: -1 });
      expect(await control.service.commandLine()).to.match(/--node-ip=[\da-f]+:/);
      expect(await shell.sh("containerd config dump")).to.include("http://cache:5000");
    });
  });

  it("shows a leak, a masked field, a misplaced flag and what kubeadm overrides", async () => {
    const file = [
      CLUSTER,
      patches(
        "",
        fields("maxPods: 61\nrotateCertificates: false\nserverTLSBootstrap: true\nenableDebuggingHandlers: false"),
      ),
      "nodes:\n",
      node("control-plane", fields("podPidsLimit: 999")),
      node("worker", flags("Join", "max-pods: '44'"), flags("Init", "pods-per-core: '7'")),
    ];
    const { exitCode, output, caseOf } = await verify(["-", ...VERSION], file.join(""));
    expect(exitCode, output).to.equal(1);
    expect(caseOf("worker/podPidsLimit")!.problem, output).to.include({ expected: "(nothing)", actual: "999" });
    expect(caseOf("worker/maxPods")!.problem).to.include({ expected: "61", actual: "44" });
    expect(caseOf("worker/--pods-per-core")!.problem!.message).to.include("JoinConfiguration");
    expect(caseOf("worker/rotateCertificates")!.problem!.message).to.include("kubeadm wrote true");
    expect(caseOf("worker/enableDebuggingHandlers")!.problem!.message).to.include("overridden by nodeproof");
    for (const id of [
      "control-plane/maxPods",
      "control-plane/podPidsLimit",
      "worker/serverTLSBootstrap",
      "worker/--max-pods",
    ]) {
      expect(caseOf(id)!.outcome, id).to.equal("passed");
    }
  });

  // No host has this much memory, but a kubelet finds that out only on a real node.
  const absentMemory = "systemReserved: {memory: 900Ti}";

  it("quotes a kubelet that refuses a kind config, without waiting for kind to give up", async () => {
    const { exitCode, output, caseOf } = await verify(["-", ...VERSION], CLUSTER + patches("", fields(absentMemory)));
    expect(exitCode, output).to.equal(1);
    expect(caseOf("cluster-create")!.problem!.message).to.match(/does not start: .*Node Allocatable/);
    expect(caseOf("cluster-delete")!.outcome).to.equal("passed");
  });

  it("quotes a kubelet that refuses a kubelet config, and keeps the failed cluster; its own files then verify", async () => {
    const result = await verify(["-", "--keep", "failed", ...VERSION], KUBELET + absentMemory);
    const copies: string[] = [];
    await withKeptWorker(result, async ({ shell, control, endpoints }) => {
      expect(result.exitCode, result.output).to.equal(1);
      expect(result.caseOf("worker-apply")!.problem!.message).to.include("Node Allocatable");
      await control.apply({});
      copies.push(await shell.readFile(CONFIG_FILE), await endpoints.text("/configz"));
    });
    for (const copy of copies) {
      const { exitCode, output, run } = await verify(["-", ...VERSION], copy);
      expect(exitCode, output).to.equal(0);
      expect(run!.cases.filter(({ outcome }) => outcome === "passed").length).to.be.above(40);
    }
  });

  it("stops offline only at configs that a real kubelet refuses", async () => {
    await withKeptWorker(await verify(["-", "--keep", "always", ...VERSION], KUBELET), async ({ control }) => {
      const disagreements: string[] = [];
      for (const { config, words } of refusals) {
        const kubelet = parse(config) as PlainObject;
        const verdict = await control.apply({ kubelet }, { prove: false }).catch((error: unknown) => error);
        const said =
          verdict instanceof KubeletRefusal ? verdict.words : `not refused: ${JSON.stringify(String(verdict))}`;
        if (!(verdict instanceof KubeletRefusal) || !new RegExp(words, "i").test(said))
          disagreements.push(`${config}: ${said}`);
      }
      expect(disagreements, disagreements.join("\n")).to.deep.equal([]);
    });
  });
});
