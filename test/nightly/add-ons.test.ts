import { join } from "node:path";
import { expect } from "chai";
import { sharedController } from "../../lib/base/abort.js";
import { poll } from "../../lib/base/poll.js";
import { defaultLanes } from "../../lib/host/capabilities.js";
import { KubeApi } from "../../lib/kubelet/api.js";
import { Connection } from "../../lib/kubelet/connection.js";
import type { Pod } from "../../lib/kubelet/objects.js";
import { pods } from "../../lib/spec/pods.js";
import { readReport } from "../support/report.js";
import { ON_PACKAGES, Sandbox, useEngine } from "../support/sandbox.js";
import { temporaryFolder } from "../support/temporary.js";

const ON_WORKERS = {
  nodeAffinity: {
    requiredDuringSchedulingIgnoredDuringExecution: {
      nodeSelectorTerms: [
        { matchExpressions: [{ key: "node-role.kubernetes.io/control-plane", operator: "DoesNotExist" }] },
      ],
    },
  },
};

/** Idle pods with the requests, priority and volumes of the official images' add-ons. */
function standIn(name: string, label: string, memory: string, spec: object) {
  const labels = { "k8s-app": label };
  const manifest = pods.idle({
    requests: { cpu: "100m", memory },
    volumes: { config: { configMap: { name: "kubeadm-config" } } },
    spec: {
      restartPolicy: "Always",
      automountServiceAccountToken: true,
      tolerations: [{ operator: "Exists" }],
      ...spec,
    },
  });
  const template = { metadata: { labels }, spec: manifest.spec };
  return { metadata: { name }, spec: { selector: { matchLabels: labels }, template } };
}

describe("a cluster with pods of its own, as the official images have", () => {
  const host = useEngine();
  let sandbox: Sandbox;

  before(() => void (sandbox = Sandbox.on(host.engine)));
  after(() => sandbox.cli("clean"));

  async function run(...args: string[]) {
    const folder = temporaryFolder();
    const ended = await sandbox.cli("run", ...ON_PACKAGES, "--reuse", "--report-dir", folder, ...args);
    expect(ended.exitCode, ended.output).to.equal(0);
    return { ...readReport(folder), ...ended };
  }

  it("passes every suite, with a DaemonSet that requests 100m on each worker", async () => {
    const lanes = defaultLanes(await host.engine.facts());
    await run("--grep", "kubelet_node_name names its own node", "--repeat", String(lanes));
    const connection = await Connection.open(join(sandbox.home, "clusters", sandbox.records()[0]!, "kubeconfig"));
    const api = new KubeApi(connection, sharedController().signal);
    const apps = "/apis/apps/v1/namespaces/kube-system";
    const daemon = { hostNetwork: true, priorityClassName: "system-node-critical", affinity: ON_WORKERS };
    await api.create(`${apps}/daemonsets`, standIn("kindnet", "kindnet", "50Mi", daemon));
    const nodeName = `${sandbox.records()[0]}-worker`;
    await api.create(`${apps}/deployments`, standIn("coredns", "kube-dns", "70Mi", { nodeName }));
    const running = (label: string) =>
      api.list<Pod>(`/api/v1/pods?labelSelector=k8s-app=${label}&fieldSelector=status.phase=Running`);
    const allRun = async () => {
      expect(await running("kindnet")).to.have.lengthOf(lanes);
      expect(await running("kube-dns")).to.have.lengthOf(1);
    };
    await poll(allRun, { timeoutMs: 120_000 });

    const { stdout } = await run();

    expect(stdout).to.include("reusing the cluster");
    expect(await running("kindnet")).to.have.lengthOf(lanes);
    expect((await running("kube-dns")).map(({ spec }) => spec?.nodeName)).to.not.include(nodeName);
  });
});
