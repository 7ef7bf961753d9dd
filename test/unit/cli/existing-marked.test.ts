import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect } from "chai";
import type { Pod } from "../../../lib/kube/objects.js";
import { runCli } from "../../support/cli.js";
import { answer, clusterHandler, serve, type Handler, type MockNode } from "../../support/mock-api-server.js";
import { readReport } from "../../support/report.js";
import { temporaryFolder } from "../../support/temporary.js";

/** A cluster that also keeps what is put into a namespace of marked pods. */
function keeping(node: MockNode, pods: Pod[]): Handler {
  const others = clusterHandler([node]);
  const data = {};
  return async (url, response, request) => {
    const [, kind, name] = /^\/api\/v1\/namespaces\/nodeproof-marked-\w+\/(\w+)\/?(.*)/.exec(url.pathname) ?? [];
    if (!kind) return others(url, response, request);
    const sent = JSON.parse((await text(request)) || "{}") as Pod & { data?: object };
    if (kind === "configmaps")
      return answer(response, 200, { metadata: { uid: "record" }, data: Object.assign(data, sent.data) });
    if (request.method === "POST") {
      const own = `${sent.metadata?.generateName}a`;
      const main = { name: "main", containerID: own, state: { running: {} } };
      const status = { phase: "Running", startTime: "2026-01-05T02:00:00Z", containerStatuses: [main] };
      pods.push({ ...sent, metadata: { ...sent.metadata, name: own, uid: own }, status } as Pod);
      return answer(response, 201, pods.at(-1)!);
    }
    return answer(
      response,
      200,
      pods.find(({ metadata }) => metadata?.name === name) ?? { items: kind === "pods" ? pods : [] },
    );
  };
}

describe("--leave-pods, on a mock API server", () => {
  it("leaves pods that hold up no drain, which the next run tells of and clean removes", async () => {
    const specs = join(temporaryFolder(), "own.spec.mjs");
    const declare =
      'globalThis[Symbol.for("nodeproof.state")].requirements.set(it("runs", () => {}), [{ access: "pods" }])';
    writeFileSync(specs, `describe("Own", () => { ${declare} });`);
    const [node, pods]: [MockNode, Pod[]] = [{ name: "worker" }, []];
    const { kubeconfig, close } = await serve(temporaryFolder(), keeping(node, pods));
    const run = async (...args: string[]) => {
      const folder = temporaryFolder();
      const ended = await runCli(["run", "--kubeconfig", kubeconfig, "--spec", specs, "--report-dir", folder, ...args]);
      expect(ended.exitCode, ended.output).to.equal(0);
      return { ...ended, ...readReport(folder).run.markedPods };
    };
    try {
      const before = await run("--leave-pods", "2h");
      expect(before.left?.map(({ until }) => until)).to.eql(Array(2).fill("2026-01-05T04:00:00.000Z"));
      for (const { metadata, spec } of pods) {
        expect(spec?.activeDeadlineSeconds).to.equal(7200);
        expect(metadata?.ownerReferences?.[0]).to.include({ controller: true, uid: "record" });
        expect(metadata?.annotations).to.include({ "cluster-autoscaler.kubernetes.io/safe-to-evict": "true" });
      }

      node.info = { kubeletVersion: "v1.34.4" };
      pods.pop();
      const after = await run();
      expect(after.left).to.equal(undefined);
      expect(after.found?.map(({ fate }) => fate)).to.have.members(["kept", "removed"]);
      expect(after.output).to.include("went from kubelet 1.34.3 to 1.34.4");

      expect((await runCli(["clean", "--kubeconfig", kubeconfig])).stdout).to.match(/^removed nodeproof-marked-\w+\n$/);
      expect((await run()).found).to.equal(undefined);
    } finally {
      close();
    }
  });
});
