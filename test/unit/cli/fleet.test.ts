import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect } from "chai";
import { packageRoot } from "../../../lib/base/paths.js";
import { runCli } from "../../support/cli.js";
import { answer, clusterHandler, serve, type Handler, type MockNode } from "../../support/mock-api-server.js";
import { readReport } from "../../support/report.js";
import { temporaryFolder } from "../../support/temporary.js";

describe("a fleet on a mock API server", () => {
  const specs = join(temporaryFolder(), "own.spec.mjs");
  const imported = (path: string) => JSON.stringify(pathToFileURL(join(packageRoot, "dist/lib", path)).href);
  writeFileSync(
    specs,
    `import { useNode } from ${imported("index.js")};
    import { NoRoom } from ${imported("sdk/declare/failures.js")};
    describe("Own", () => {
      const node = useNode({ access: "pods" });
      it("meets another", async () => (await node.get("/metrics/meet"), node.note(String(process.pid))));
      it("is large", async () => { if (await node.get("/metrics/room") === "none") throw new NoRoom("OutOfpods"); });
    });
    describe("Other", () => it("needs a node", () => {}));`,
  );

  async function nodeproof(nodes: MockNode[], args: string[], first: Handler = () => false) {
    const [usual, folder] = [clusterHandler(nodes), temporaryFolder()];
    const { kubeconfig, close } = await serve(
      temporaryFolder(),
      (...request) => first(...request) || usual(...request),
    );
    const ended = await runCli([...args, "--spec", specs, "--kubeconfig", kubeconfig, "--report-dir", folder]).finally(
      close,
    );
    return { ...ended, report: () => readReport(folder) };
  }

  it("lists the node of each kind that has room, no virtual one, and what will really run", async () => {
    const having = (name: string, count: number, namespace = "shop") => ({
      ...{ name, allocatable: { pods: "20" } },
      pods: Array(count).fill({ metadata: { namespace } }),
    });
    const nodes = [
      { ...having("a-control", 0), labels: { "node-role.kubernetes.io/control-plane": "" } },
      { ...having("b-leaving", 0), taints: [{ key: "ToBeDeletedByClusterAutoscaler" }] },
      having("c-full", 19),
      { ...having("d-has-a-shard", 19, "nodeproof-0123abcd-1"), taints: [{ key: "dedicated" }] },
      { name: "fargate", labels: { "eks.amazonaws.com/compute-type": "fargate" }, info: { osImage: "Other" } },
    ];
    const { stdout, stderr } = await nodeproof(nodes, ["list"]);
    expect(stdout.match(/^Node.*/gm)).to.eql(["Node d-has-a-shard: 3 selected"]);
    expect(stdout).to.match(
      /needs a node {2}\[skipped: needs a node of its own.*\n2 of 3 specs will run, on 1 node, in about/,
    );
    expect(stderr).to.include("left out fargate: it is a virtual node of Fargate");
  });

  it("tests nodes side by side, within --lanes and in as many processes, and names the cluster and the user", async () => {
    const nodes = ["a", "b", "c", "d"].map((name) => ({ name }));
    const meeting: (() => void)[] = [];
    const open = { now: 0, most: 0 };
    const { exitCode, output, report } = await nodeproof(
      nodes,
      ["run", "--nodes", "all", "--grep", "meets", "--lanes", "4"],
      ({ pathname, search }, response, { method }) => {
        if (method === "POST" && pathname === "/api/v1/namespaces") open.most = Math.max(open.most, ++open.now);
        if (method === "DELETE" && /namespaces\/[^/]+$/.test(pathname)) open.now--;
        if (pathname.endsWith("/selfsubjectreviews"))
          answer(response, 201, { status: { userInfo: { username: "ops" } } });
        else if (search.includes("kube-system"))
          answer(response, 200, { items: [{ metadata: { name: "kube-system", uid: "u1" } }] });
        else if (!pathname.endsWith("/meet")) return false;
        // A node's spec ends only once another node's has begun.
        else if (meeting.push(() => response.end()) === 2) meeting.splice(0).forEach((end) => end());
        return true;
      },
    );
    expect(exitCode, output).to.equal(0);
    expect(output)
      .to.include("at most 4 lanes")
      .and.match(/Cluster: second \(http\S+, uid u1\), as ops/);
    expect(open.most, "namespaces, with the run's own").to.be.within(3, 5);
    const { specs: results, run } = report();
    expect(results.map(({ outcome }) => outcome)).to.eql(Array(4).fill("passed"));
    expect(run.cases.filter(({ id }) => id === "workload")).to.have.lengthOf(4);
    expect(new Set(results.map(({ notes }) => notes![0])).size).to.be.at.most(4);
  });

  it("runs a spec that found no room again, alone on its node", async () => {
    const asked: string[] = [];
    const { exitCode, output } = await nodeproof(
      [{ name: "a" }],
      ["run", "--grep", "^Own"],
      ({ pathname }, response) => {
        const [, path] = /metrics\/(meet|room)$/.exec(pathname) ?? [];
        if (path) response.end(asked.includes("room") ? "some" : "none");
        return path && asked.push(path);
      },
    );
    expect(exitCode, output).to.equal(0);
    expect([asked.length, asked.at(-1)]).to.eql([3, "room"]);
  });
});
