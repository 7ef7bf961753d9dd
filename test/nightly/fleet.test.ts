import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { parse, parseAllDocuments } from "yaml";
import { sharedController } from "../../lib/base/abort.js";
import { exec } from "../../lib/base/exec.js";
import { packageRoot, packageVersion } from "../../lib/base/paths.js";
import { poll } from "../../lib/base/poll.js";
import type { KubeApi } from "../../lib/kube/api.js";
import type { NodeObject, Pod } from "../../lib/kube/objects.js";
import { WORKLOAD_IMAGE } from "../../lib/model/workload.js";
import { KindAccess } from "../../lib/providers/kind/access.js";
import { weighAsLanes } from "../../lib/providers/kind/node/cpu-shares.js";
import type { KindNodeAccess } from "../../lib/providers/kind/node/node-container.js";
import { runCli } from "../support/cli.js";
import { buildOwnImage } from "../support/own-image.js";
import { expectValidReports, readReport } from "../support/report.js";
import { Sandbox, useEngine } from "../support/sandbox.js";
import { temporaryFolder } from "../support/temporary.js";

const REGISTRY = "nodeproof.test";
const QUICK = ["--grep", "^Containers runs an exec over WebSocket|^NodeStatus has a lease that the node holds"];
const CONFIG = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n";

const example = (path: string) =>
  readFileSync(join(packageRoot, "examples", path), "utf8").replaceAll("registry.example.com", REGISTRY);

describe("a fleet of four nodes", () => {
  const host = useEngine();
  let sandbox: Sandbox;
  let kubeconfig: string;
  let api: KubeApi;
  let controlPlane: KindNodeAccess;
  let names: string[];

  const namespacesOfRuns = () => api.list("/api/v1/namespaces?labelSelector=nodeproof/run");

  before(async () => {
    sandbox = Sandbox.on(host.engine);
    await sandbox.run("own-node", ["--repeat", "3", "--lanes", "3", "--real-time", "--reuse"]).endsWith(0);
    const [name] = sandbox.records() as [string];
    kubeconfig = join(sandbox.home, "clusters", name, "kubeconfig");
    const access = await KindAccess.open({ provider: "kind", name, kubeconfig, engine: host.engine.env });
    controlPlane = access.node(`${name}-control-plane`, sharedController().signal);
    api = controlPlane.api;
    names = (await api.list<NodeObject>("/api/v1/nodes")).map(({ metadata }) => metadata!.name!);
    expect(names).to.have.lengthOf(4);
    // As in a run on kind, since their specs share them.
    await weighAsLanes({ engine: host.engine, signal: api.signal }, names, 8);
  });
  afterEach("no namespace of a run is left", async () => expect(await namespacesOfRuns()).to.eql([]));
  after(() => sandbox.cli("clean"));

  it("is tested side by side", async () => {
    const folder = temporaryFolder();
    const args = ["run", ...QUICK, "--nodes", "all", "--kubeconfig", kubeconfig, "--report-dir", folder];
    const { exitCode, output } = await runCli(args);
    expect(exitCode, output).to.equal(0);
    expect(output).to.include("8 of 8 specs will run, on 4 nodes").and.include("room for 110 more pods");
    const { run, specs } = readReport(folder);
    expect(specs.map(({ outcome }) => outcome)).to.eql(Array(8).fill("passed"));
    expect(
      specs.filter(({ load, seconds }) => !load && seconds > 5),
      "specs that ran without a pulse",
    ).to.eql([]);
    const begun = (id: string) => run.cases.filter((each) => each.id === id).map(({ startedAt }) => startedAt!);
    expect(begun("workload").sort().at(-1)! < begun("kubelet-watch").sort()[0]!, "all began before one ended").to.be
      .true;
    expect(run.cluster).to.include({ user: "kubernetes-admin" }).and.have.property("uid");
  });

  describe("from inside", () => {
    const image = `${REGISTRY}/nodeproof:${packageVersion()}`;
    const ADMIN = ["kubectl", "--kubeconfig=/etc/kubernetes/admin.conf", "--namespace=nodeproof"];
    const kubectl = (...args: string[]) => controlPlane.shell.sh('"$@"', ...ADMIN, ...args);
    /** kubectl's own call would outlast that of a node's shell. */
    const kubectlExec = (...command: string[]) =>
      host.engine.tryDocker(["exec", controlPlane.name, ...ADMIN, "exec", ...command]);
    let address: string;

    /** This cluster has no kube-proxy, so the pod goes to the API server's own node and address. */
    function placed(spec) {
      const server = [
        { name: "KUBERNETES_SERVICE_HOST", value: address },
        { name: "KUBERNETES_SERVICE_PORT", value: "6443" },
      ];
      for (const container of spec.containers) {
        Object.assign(container, { imagePullPolicy: "Never", env: [...(container.env ?? []), ...server] });
        if (container.resources) container.resources.requests.cpu = "50m";
      }
      return Object.assign(spec, { nodeName: controlPlane.name });
    }

    async function apply(...items: object[]) {
      await controlPlane.shell.writeFile(
        "/kind/applied.json",
        JSON.stringify({ apiVersion: "v1", kind: "List", items }),
      );
      await kubectl("apply", "--filename=/kind/applied.json");
    }

    async function runJob(args: string[], completions: number) {
      const items = parseAllDocuments(example("in-cluster/job.yaml")).map((each) => each.toJS());
      const job = items.find(({ kind }) => kind === "Job");
      placed(items.find(({ kind }) => kind === "Pod").spec);
      placed(job.spec.template.spec).containers[0].args = args;
      job.spec.completions = completions;
      await kubectl("delete", "job", "nodeproof", "--ignore-not-found");
      await apply(parse(example("existing/cluster-role.yaml")), ...items);
      await poll(() => kubectl("wait", "pod/reports", "--for=condition=Ready", "--timeout=5s"), { patience: 180 });
      const merged = await kubectlExec("reports", "--", "nodeproof-pod", "merge");
      const logs = await kubectl("logs", "--selector=job-name=nodeproof", "--tail=60");
      return { ...merged, output: `${merged.stdout}\n${merged.stderr}\n${logs}` };
    }

    async function copiedOut(source: string, ...options: string[]) {
      const [folder, onNode] = [temporaryFolder(), `/kind/copied-${Date.now()}`];
      await kubectl("cp", source, onNode, ...options);
      await host.engine.docker(["cp", `${controlPlane.name}:${onNode}/.`, folder]);
      return folder;
    }

    before(async () => {
      await buildOwnImage(host.engine, image);
      await controlPlane.loadImage(image);
      const { status } = await api.get<NodeObject>(`/api/v1/nodes/${controlPlane.name}`);
      address = status!.addresses!.find(({ type }) => type === "InternalIP")!.address;
    });
    after(() => host.engine.tryDocker(["image", "rm", "--no-prune", image]));

    it("has an image that loads a spec from any folder", async () => {
      const script = "cat >/specs/own.spec.ts && nodeproof list --spec /specs/own.spec.ts";
      const sealed = ["--rm", "--interactive", "--network=none", "--read-only", "--tmpfs=/tmp", "--tmpfs=/specs"];
      const input = example("specs/termination.spec.ts");
      expect(
        await host.engine.docker(["run", ...sealed, "--entrypoint=sh", image, "-c", script], { input }),
      ).to.include("1 selected");
    });

    it("runs as an indexed Job under the shipped role, and gives one merged report", async () => {
      const { exitCode, output } = await runJob(["run", ...QUICK, "--nodes", "all"], 2);
      expect(exitCode, output).to.equal(0);
      const report = readReport(await copiedOut("reports:/reports/merged"));
      await expectValidReports(report);
      const { runs, merge } = report.results;
      expect(merge).to.eql({ gaps: [] });
      expect(runs.map(({ shard }) => `${shard!.index}/${shard!.total}`)).to.have.members(["1/2", "2/2"]);
      const passed = runs.flatMap(({ cases }) => cases).filter((it) => it.kind === "spec" && it.outcome === "passed");
      expect(passed.map(({ target }) => target)).to.have.members([...names, ...names]);
      for (const { cluster } of runs) expect(cluster!.user).to.equal("system:serviceaccount:nodeproof:nodeproof");
    });

    it("gives no answer for a later Job that delivers nothing, and not the earlier one's report", async () => {
      const { exitCode, output } = await runJob(["run", "--nodes", "pool=absent"], 1);
      expect(exitCode, output).to.equal(3);
      expect(output).to.include("has delivered a report").and.include("pool=absent matches no node");
      expect((await kubectlExec("reports", "--", "ls", "/reports/merged")).exitCode).to.not.equal(0);
    });

    it("as Sonobuoy's plugin, names an archive with a failure's JUnit in the file `done`", async () => {
      const { spec: plugin, "sonobuoy-config": config } = parse(example("in-cluster/sonobuoy-plugin.yaml"));
      const [results] = plugin.volumeMounts;
      plugin.args = ["verify", "/config/kubelet.yaml"];
      plugin.volumeMounts = [results, { name: "config", mountPath: "/config" }];
      // Sonobuoy puts its worker beside the plugin, as another user. This container stands where that would.
      const worker = {
        ...{ name: "worker", image: WORKLOAD_IMAGE, command: ["sleep", "3600"], volumeMounts: [results] },
        securityContext: { ...plugin.securityContext, runAsUser: 1000 },
      };
      const volumes = [
        { name: "results", emptyDir: {} },
        { name: "config", configMap: { name: "config" } },
      ];
      const spec = { containers: [plugin, worker], volumes, restartPolicy: "Never", serviceAccountName: "nodeproof" };
      await apply(
        {
          apiVersion: "v1",
          kind: "ConfigMap",
          metadata: { name: "config" },
          data: { "kubelet.yaml": `${CONFIG}maxPods: 7` },
        },
        { apiVersion: "v1", kind: "Pod", metadata: { name: "plugin" }, spec: placed(spec) },
      );
      await poll(
        async () => {
          const { status } = await api.get<Pod>("/api/v1/namespaces/nodeproof/pods/plugin");
          expect(status?.containerStatuses?.[0]?.state?.terminated ?? {}).to.include({ exitCode: 1 });
        },
        { patience: 180 },
      );
      const copy = await copiedOut(`plugin:${results.mountPath}`, "--container=worker");
      const archive = readFileSync(join(copy, "done"), "utf8").replace(results.mountPath, copy);
      await exec("tar", ["-xzf", archive, "-C", copy]);
      expect(readFileSync(join(copy, config["result-files"][0]), "utf8")).to.match(/<failure .*maxPods is 110, not 7/);
    });
  });
});
