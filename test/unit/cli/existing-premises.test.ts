import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { pathToFileURL } from "node:url";
import { expect } from "chai";
import { packageRoot } from "../../../lib/base/paths.js";
import type { Pod } from "../../../lib/kube/objects.js";
import { runCli } from "../../support/cli.js";
import { answer, clusterHandler, refuse, serve, type Handler } from "../../support/mock-api-server.js";
import { readReport, type Report } from "../../support/report.js";
import { temporaryFolder } from "../../support/temporary.js";

const FIRST_USER = 1000650000;

describe("run --kubeconfig, on a mock cluster with rules of its own", () => {
  const specs = join(temporaryFolder(), "own.spec.mjs");
  writeFileSync(
    specs,
    `import { expect, pods, requiring, useNode } from "${pathToFileURL(join(packageRoot, "dist/lib/index.js")).href}";
    describe("Own", () => {
      const node = useNode({ access: "pods" });
      it("submits", () => node.submit(pods.idle()));
      it("wants a CPU", () => node.run(pods.idle({ name: "cpu", requests: { cpu: "100m" } })));
      it("wants memory", () => node.run(pods.idle({ name: "memory", requests: { memory: "1Mi" } })));
      requiring({ labels: ["Closed", "NodeConformance"] }).it("conforms", () => expect(1).to.equal(2));
      requiring({ access: "host" }).it("takes a shell", () => node.sh("true"));
      requiring({ access: "host" }).it("takes no shell", () => node.configz());
    });`,
  );
  const sent: Pod[] = [];
  let report: Report;

  /** It allots user ids late, and forbids the shell's namespace. Its node is short of CPU, and wrongly says so of memory. */
  function ruledHandler(): Handler {
    const usual = clusterHandler([{ name: "a", config: { featureGates: { Closed: false } } }]);
    const [namespaces, pods] = [new Map<string, object>(), new Map<string, Pod>()];
    const asked = new Set(["default"]);
    const ballast = { spec: { containers: [{ resources: { requests: { cpu: "1950m" } } }] } };
    const probed = { phase: "Succeeded", containerStatuses: [{ state: { terminated: { message: "0-1\n0\n2\n" } } }] };
    const node = { allocatable: { cpu: "2", memory: "1Gi" }, conditions: [{ type: "Ready", status: "True" }] };
    return async (url, response, request) => {
      const { pathname, searchParams } = url;
      const list = (items: object[]) => answer(response, 200, { metadata: { resourceVersion: "1" }, items });
      if (pathname === "/api/v1/nodes/a") return answer(response, 200, { status: node });
      if (pathname === "/api/v1/pods") return list([ballast]);
      const [isOwn, namespace, rest] = /^\/api\/v1\/namespaces(?:\/([^/]+))?(.*)/.exec(pathname) ?? [];
      if (!isOwn || searchParams.has("watch")) return usual(url, response, request);
      if (request.method === "POST") {
        const made = JSON.parse(await text(request)) as Pod;
        const { name = "", generateName = "" } = made.metadata!;
        if (name.endsWith("-shell")) return refuse(response, 403, "no privileged namespace");
        if (!namespace) return answer(response, 201, (namespaces.set(name, made), made));
        const status =
          generateName === "probe-" ? probed : { phase: "Failed", reason: `OutOf${generateName.slice(0, -1)}` };
        const pod = { ...made, metadata: { namespace, name: generateName, uid: generateName }, status } as Pod;
        sent.push(made);
        pods.set(`${namespace}/pods/${generateName}`, pod);
        return answer(response, 201, pod);
      }
      const own = [...pods].filter(([path]) => path.startsWith(`${namespace}${rest}`));
      if (request.method === "DELETE") {
        for (const [path] of own) pods.delete(path);
        return answer(response, 200, { deleted: !rest && namespaces.delete(namespace!) });
      }
      if (namespace)
        return rest === "/pods" ? list(own.map(([, pod]) => pod)) : answer(response, 200, own[0]?.[1] ?? {});
      const name = searchParams.get("fieldSelector")?.split("=")[1];
      if (!name) return list([...namespaces.values()]);
      const annotations = asked.has(name) ? { "openshift.io/sa.scc.uid-range": `${FIRST_USER}/10000` } : {};
      asked.add(name);
      return list([{ metadata: { name, annotations } }]);
    };
  }

  before(async () => {
    const folder = temporaryFolder();
    const { kubeconfig, close } = await serve(temporaryFolder(), ruledHandler());
    const args = ["--kubeconfig", kubeconfig, "--report-dir", folder, "--allow-host-access", "--lanes", "6"];
    await runCli(["run", "--spec", specs, ...args]).finally(close);
    report = readReport(folder);
  });

  const endOf = (title: string) => `${report.caseOf(title).outcome}: ${report.caseOf(title).problem?.message}`;

  it("waits for each namespace's range of user ids, and runs every pod in it", () => {
    expect(report.caseOf("submits").outcome).to.equal("passed");
    expect([...new Set(sent.map(({ spec }) => spec?.securityContext?.runAsUser))]).to.eql([FIRST_USER]);
  });

  it("loses only the specs that call for a shell when it gets none", () => {
    expect(endOf("takes a shell")).to.match(/^skipped: needs a shell .*no privileged namespace/);
    expect(report.caseOf("takes no shell").outcome).to.equal("passed");
  });

  it("takes a kubelet's word for a lack of room only if the API bears it out", () => {
    expect(endOf("wants a CPU")).to.equal("skipped: the node has no room for its pods: OutOfcpu");
    expect(endOf("wants memory")).to.match(/^failed: .*OutOfmemory/);
  });

  it("names the closed gate behind a failure of conformance", () => {
    expect(endOf("conforms")).to.match(/^failed: .*the feature gate Closed off/s);
  });
});
