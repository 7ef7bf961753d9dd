import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect } from "chai";
import { packageRoot } from "../../../lib/base/paths.js";
import { runCli } from "../../support/cli.js";
import { clusterHandler, refuse, serve, type Handler, type MockNode } from "../../support/mock-api-server.js";
import { expectValidReports, readReport } from "../../support/report.js";
import { temporaryFolder } from "../../support/temporary.js";

describe("run --kubeconfig, when a mock cluster is in trouble", () => {
  const specs = join(temporaryFolder(), "own.spec.mjs");
  writeFileSync(
    specs,
    `import { pods, useNode } from "${pathToFileURL(join(packageRoot, "dist/lib/index.js")).href}";
    describe("Own", () => {
      const node = useNode({ access: "pods" });
      it("reads", () => node.configz());
      it("submits", () => node.submit(pods.idle()));
      it("signals", () => node.get("/metrics/signal"));
      it("hangs", () => node.get("/metrics/signal").then(() => new Promise(() => {})));
    });`,
  );

  /** `trouble` is shown each request first, and is told whether a spec has given its signal. */
  async function run(
    nodes: MockNode[],
    args: string[],
    trouble: (hasSignalled: boolean, ...request: Parameters<Handler>) => unknown = () => false,
  ) {
    const [usual, folder] = [clusterHandler(nodes), temporaryFolder()];
    let hasSignalled = false;
    const { kubeconfig, close } = await serve(temporaryFolder(), (...request) => {
      if (!trouble(hasSignalled, ...request)) void usual(...request);
      hasSignalled ||= request[0].pathname.endsWith("/signal");
    });
    const ended = await runCli([
      "run",
      "--spec",
      specs,
      "--kubeconfig",
      kubeconfig,
      "--report-dir",
      folder,
      ...args,
    ]).finally(close);
    const report = readReport(folder);
    await expectValidReports(report);
    const outcomes = report.specs.map(({ target, title, outcome }) => `${target} ${title.slice(4)} ${outcome}`).sort();
    return { ...ended, ...report, outcomes };
  }

  it("gives no answer for a node that was asked for and is not Ready, or for a kind that has no other", async () => {
    const nodes = [{ name: "a" }, { name: "b", isReady: false, info: { kubeletVersion: "v1.35.0" } }];
    for (const choice of [["--nodes", "a,b"], []]) {
      const { exitCode, outcomes, output } = await run(nodes, ["--grep", "reads", "--allow-skips", ...choice]);
      expect({ exitCode, outcomes }).to.eql({ exitCode: 3, outcomes: ["a reads passed", "b reads error"] });
      expect(output).to.include("the node b cannot be tested: not Ready");
    }
  });

  it("gives no answer for specs that the cluster forbids, until the user accepts that", async () => {
    const refused = await run([{ name: "a" }], ["--grep", "reads|submits"]);
    expect(refused.outcomes).to.eql(["a reads passed", "a submits skipped"]);
    expect([refused.exitCode, refused.output.includes("--allow-skips")]).to.eql([3, true]);
    expect((await run([{ name: "a" }], ["--grep", "reads|submits", "--allow-skips"])).exitCode).to.equal(0);
  });

  it("fails a kubelet that refuses the API server", async () => {
    const { exitCode, outcomes, output } = await run(
      [{ name: "a" }],
      ["--grep", "reads"],
      (_, { pathname }, response) =>
        pathname.includes("/proxy/") && response.writeHead(403).end("Forbidden (user=system:anonymous)"),
    );
    expect({ exitCode, outcomes }).to.eql({ exitCode: 1, outcomes: ["a reads failed"] });
    expect(output).to.not.include("the cluster forbids");
  });

  it("outlasts a few 503 from /configz", async () => {
    let asked = 0;
    const { exitCode, output } = await run(
      [{ name: "a" }],
      ["--grep", "signals"],
      (_, { pathname }, response) =>
        pathname.endsWith("/configz") && ++asked < 5 && (refuse(response, 503, "no agent"), true),
    );
    expect(exitCode, output).to.equal(0);
  });

  it("fails a kubelet that has started again, and the spec that met that", async () => {
    const node: MockNode = { name: "a" };
    const { exitCode, outcomes, caseOf } = await run([node], ["--grep", "signals"], (hasSignalled) => {
      if (hasSignalled) node.startedAt = 1e9 + 60;
    });
    expect({ exitCode, outcomes }).to.eql({ exitCode: 1, outcomes: ["a signals failed"] });
    expect(caseOf("kubelet-watch").problem!.message).to.include("started again at 2001-09-09T01:47:40Z");
  });

  it("gives up a node whose kubelet has died, and goes on with the others", async () => {
    const args = ["--grep", "hangs|reads", "--nodes", "all", "--lanes", "2", "--timeout-scale", "0.15"];
    const { exitCode, outcomes, output } = await run(
      [{ name: "a" }, { name: "b" }],
      args,
      (hasSignalled, { pathname }, response) => {
        const isDown = (hasSignalled && pathname.includes("/a/proxy/")) || pathname.endsWith("/b/proxy/metrics/signal");
        return isDown && (refuse(response, 503, "connection refused"), true);
      },
    );
    expect(exitCode, output).to.equal(3);
    expect(outcomes).to.include.members(["a hangs error", "b reads passed"]);
    expect(output).to.include("the node a was lost");
  });

  it("stops when its credentials are revoked, and names what is left and how to remove it", async () => {
    const { exitCode, outcomes, caseOf } = await run(
      [{ name: "a" }, { name: "b" }],
      ["--grep", "hangs", "--nodes", "all"],
      (hasSignalled, _url, response) => hasSignalled && (refuse(response, 401, "Unauthorized"), true),
    );
    expect({ exitCode, outcomes }).to.eql({ exitCode: 3, outcomes: ["a hangs error", "b hangs error"] });
    expect(caseOf("namespace-delete").problem!.message).to.match(
      /the namespace (nodeproof-\w+) .* are left.*nodeproof clean \1 --kubeconfig/s,
    );
  });
});
