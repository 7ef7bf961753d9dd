import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { runCli } from "../../support/cli.js";
import { answer, nodesHandler, serve, type Handler, type MockNode } from "../../support/mock-api-server.js";
import { expectValidReports, readReport } from "../../support/report.js";
import { temporaryFolder } from "../../support/temporary.js";

describe("--kubeconfig, on a mock API server", () => {
  const own = temporaryFolder();
  const specs = join(own, "own.spec.mjs");
  const declare =
    'globalThis[Symbol.for("nodeproof.state")].requirements.set(it("runs", () => {}), [{ access: "pods" }])';
  writeFileSync(specs, `describe("Own", () => { ${declare}; it("declares nothing", () => {}); });`);

  async function nodeproof(handle: Handler, ...args: string[]) {
    const [folder, reports] = [temporaryFolder(), temporaryFolder()];
    const methods = new Set<string | undefined>();
    const { kubeconfig, close } = await serve(folder, (url, response, request) => {
      methods.add(request.method);
      return handle(url, response, request);
    });
    const reporting = args[0] === "clean" ? [] : ["--report-dir", reports];
    const ended = await runCli([...args, "--kubeconfig", kubeconfig, ...reporting]).finally(close);
    return { ...ended, methods: [...methods], report: () => readReport(reports) };
  }

  function configFile(fields: string): string {
    const file = join(temporaryFolder(), "kubelet.yaml");
    writeFileSync(file, `apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n${fields}\n`);
    return file;
  }

  describe("run", () => {
    const POOL: MockNode[] = [
      { name: "a-control", labels: { "node-role.kubernetes.io/control-plane": "" } },
      { name: "b-worker", labels: { pool: "batch" } },
      { name: "c-worker", labels: { pool: "batch" } },
      { name: "arm", info: { architecture: "arm64", kubeletVersion: "v1.33.4-eks-1a2b" } },
      { name: "windows", info: { operatingSystem: "windows" } },
      { name: "down", isReady: false },
    ];
    const targetsOf = async (...args: string[]) => {
      const { stdout } = await nodeproof(nodesHandler(POOL), "list", "--json", "--spec", specs, ...args);
      return [...new Set((JSON.parse(stdout) as { kubernetes: string }[]).map(({ kubernetes }) => kubernetes))];
    };

    it("takes the nodes that --nodes selects, by label, by name or all", async () => {
      expect(await targetsOf("--nodes", "pool=batch")).to.eql(["b-worker", "c-worker"]);
      expect(await targetsOf("--nodes", "c-worker,arm")).to.have.members(["arm", "c-worker"]);
      expect(await targetsOf("--nodes", "all"))
        .to.have.lengthOf(5)
        .and.include("down")
        .and.not.include("windows");
      expect(await targetsOf("--nodes", "windows,arm")).to.have.members(["arm", "windows"]);
    });

    it("takes one node of each kind, names those left out, and skips what RBAC forbids", async () => {
      const { exitCode, output, report } = await nodeproof(nodesHandler(POOL), "run", "--spec", specs);
      expect(report().run.targets.map(({ id }) => id)).to.have.members(["b-worker", "arm"]);
      expect(output)
        .to.match(/left out windows: the OS is windows/)
        .and.match(/left out down: not Ready/);
      expect(output).to.match(/the server is http:\/\/127\S+ \(context second\).*nodeproof will create/s);
      expect(report().specs.map(({ skippedFor }) => skippedFor)).to.have.members([
        "cluster",
        "cluster",
        "access",
        "access",
      ]);
      expect(output).to.include("the cluster forbids it: /api/v1/namespaces is forbidden");
      expect(exitCode, output).to.equal(3);
      await expectValidReports(report());
    });
  });

  describe("verify", () => {
    const sound = { maxPods: 50, syncFrequency: "1m0s" };
    const many = (count: number): MockNode[] =>
      Array.from({ length: count }, (_, index) => ({ name: `n${index}`, config: sound }));
    const file = configFile("maxPods: 50\nsyncFrequency: 60s");

    it("pages the nodes, bounds its requests, only reads, and tells nodes that agree together", async () => {
      const handle = nodesHandler(many(600));
      const seen = { open: 0, most: 0, pages: 0 };
      const counting: Handler = (...args) => {
        seen.pages += Number(args[0].pathname === "/api/v1/nodes");
        seen.most = Math.max(seen.most, ++seen.open);
        setTimeout(() => (seen.open--, handle(...args)), 2);
      };
      const { exitCode, output, methods, report } = await nodeproof(counting, "verify", file);
      expect(exitCode, output).to.equal(0);
      expect(output).to.include("Passed:").and.include("group 1 of 1, 600 nodes");
      expect(report().run.cases).to.have.lengthOf(2);
      expect({ methods, pages: seen.pages }).to.eql({ methods: ["GET"], pages: 3 });
      expect(seen.most).to.be.within(2, 10);
    });

    it("names a node that cannot be read, with 3 unless another differs", async () => {
      const nodes = [...many(2), { name: "silent", config: 503 }];
      const unread = await nodeproof(nodesHandler(nodes), "verify", file);
      expect(unread.output).to.include("/configz cannot be read on silent");
      expect(unread.exitCode).to.equal(3);
      const differing = await nodeproof(
        nodesHandler([...nodes, { name: "odd", config: { ...sound, maxPods: 110 } }]),
        "verify",
        file,
      );
      expect(differing.output).to.include("kubelet.yaml:3: maxPods is 110, not 50, on odd");
      expect(differing.exitCode).to.equal(1);
      await expectValidReports(differing.report());
    });

    it("does not take a misspelt field for one that /configz leaves out", async () => {
      const { exitCode, output } = await nodeproof(nodesHandler(many(1)), "verify", configFile("failSwpOn: false"));
      expect(output).to.include("Did you mean failSwapOn?");
      expect(exitCode).to.equal(1);
    });

    it("with no file, shows where nodes differ in meaning, and not in spelling or in their own ids", async () => {
      const same = { name: "same", config: { ...sound, syncFrequency: "60s", providerID: "own" } };
      expect((await nodeproof(nodesHandler([...many(2), same]), "verify")).exitCode).to.equal(0);
      const odd = { name: "odd", config: { ...sound, featureGates: { NodeSwap: false } } };
      const { exitCode, output, report } = await nodeproof(nodesHandler([...many(2), same, odd]), "verify");
      expect(report().run.cases.map(({ id }) => id)).to.eql(["nodes/featureGates.NodeSwap"]);
      expect(output).to.match(/\(unset\) on n0, n1, same\n\s+false on odd/);
      expect(exitCode).to.equal(1);
    });
  });

  describe("verify, on a mixed fleet", () => {
    const typed = (type: string) => ({ "node.kubernetes.io/instance-type": type });
    const pair = (name: string, rest: Partial<MockNode>): MockNode[] =>
      [1, 2].map((number) => ({ name: `${name}-${number}`, ...rest }));
    const fleet = [
      { name: "small-1", labels: typed("small"), config: { maxPods: 17, tlsCipherSuites: ["A", "B"] } },
      { name: "small-2", labels: typed("small"), config: { maxPods: 17, tlsCipherSuites: ["B", "A"] } },
      ...pair("large", { labels: typed("large"), config: { maxPods: 234 } }),
      ...pair("older", { info: { kubeletVersion: "v1.33.1" }, config: { maxPods: 50 } }),
      ...pair("control", { labels: { "node-role.kubernetes.io/master": "" }, config: { maxPods: 30 } }),
      ...pair("windows", { info: { operatingSystem: "windows" }, config: { cgroupsPerQOS: false } }),
      ...pair("plain", { config: { cgroupsPerQOS: true } }),
    ];
    const odd = {
      name: "large-3",
      labels: typed("large"),
      info: { kubeletVersion: "v1.34.1" },
      config: { maxPods: 110 },
    };

    it("compares each node with its like, and sets as sets", async () => {
      const { exitCode, output, report } = await nodeproof(nodesHandler(fleet), "verify");
      expect(exitCode, output).to.equal(0);
      expect(report().run.cases.map(({ outcome }) => outcome)).to.eql(Array(6).fill("passed"));
      expect(output)
        .to.include("2 nodes (linux, Debian, 1.34, small)")
        .and.match(/the groups differ in .*maxPods/);
    });

    it("fails a difference within a group, unless its field is ignored", async () => {
      const drifted = await nodeproof(nodesHandler([...fleet, odd]), "verify");
      expect(drifted.output).to.match(/234 on large-1, large-2\n\s+110 on large-3/);
      expect(drifted.exitCode).to.equal(1);
      const ignored = await nodeproof(nodesHandler([...fleet, odd]), "verify", "--ignore-field", "maxPods,maxPds");
      expect(ignored.output).to.include("--ignore-field maxPds names no field");
      expect(ignored.exitCode).to.equal(0);
    });

    it("leaves out virtual nodes and those that were removed meanwhile, and takes no own address for drift", async () => {
      const bound = (number: number, to = `10.0.0.${number}`): MockNode => ({
        name: `n${number}`,
        address: `10.0.0.${number}`,
        config: { healthzBindAddress: to, tracing: { endpoint: `${to}:4317` }, podLogsDir: "/logs/n1" },
      });
      const virtual = { name: "aci", taints: [{ key: "virtual-kubelet.io/provider", value: "azure" }], config: 404 };
      const nodes = [bound(1), bound(11), virtual];
      const [before, after] = [nodesHandler([...nodes, { name: "scaled-down", config: 404 }]), nodesHandler(nodes)];
      const shrinking: Handler = (url, ...rest) =>
        (url.search.includes("fieldSelector") ? after : before)(url, ...rest);
      const sound = await nodeproof(shrinking, "verify");
      expect(sound.exitCode, sound.output).to.equal(0);
      expect(sound.output).to.include("left out aci: a virtual").and.include("left out scaled-down: removed");
      expect(sound.report().run.cluster).to.include({ name: "second", user: "second" });
      const copied = await nodeproof(after, "verify", configFile("healthzBindAddress: 10.0.0.1\npodLogsDir: /logs/n1"));
      expect(copied.exitCode, copied.output).to.equal(0);
      const drifted = await nodeproof(nodesHandler([...nodes, bound(3, "10.0.0.1")]), "verify");
      expect(drifted.report().run.cases.map(({ id, outcome }) => `${id} ${outcome}`)).to.eql([
        "nodes/healthzBindAddress failed",
        "nodes/tracing.endpoint failed",
      ]);
    });

    it("holds no node to a file's providerID or its order of a set, nor to a driver that /configz may hide", async () => {
      const config = { providerID: "own", cgroupDriver: "cgroupfs", enforceNodeAllocatable: ["pods", "kube-reserved"] };
      const nodes: MockNode[] = [
        { name: "hides", config },
        { name: "old-runtime", config, info: { containerRuntimeVersion: "containerd://1.7.2" } },
        { name: "tells", config, info: { kubeletVersion: "v1.35.0" } },
      ];
      const file = configFile(
        "cgroupDriver: systemd\nproviderID: other\nenforceNodeAllocatable: [kube-reserved, pods]\nkubeReservedCgroup: ''",
      );
      const { output, report } = await nodeproof(nodesHandler(nodes), "verify", file);
      const others = report().run.cases.filter(({ outcome }) => outcome !== "passed");
      expect(others.map(({ title, outcome }) => `${title} ${outcome}`)).to.eql([
        "old-runtime, tells cgroupDriver failed",
        "hides cgroupDriver skipped",
      ]);
      expect(others[0]!.problem!.location).to.eql({ file, line: 3 });
      expect(output).to.include("providerID is not compared");
    });
  });

  const REFUSALS: [what: string, Handler, args: string[], exitCode: number, RegExp][] = [
    [
      "a server that hangs up",
      (_url, response) => response.destroy(),
      ["clean"],
      3,
      /cannot be reached: socket hang up/,
    ],
    [
      "a console's page",
      (_url, response) => response.end("<!doctype html>"),
      ["verify"],
      3,
      /answers 200: a web page that is no JSON/,
    ],
    [
      "a redirect to a sign-in",
      (_url, response) => response.writeHead(302, { location: "/login?state=secret" }).end(),
      ["verify"],
      3,
      /a redirect to \/login, as a gateway/,
    ],
    [
      "an expired token",
      (_url, response) => answer(response, 401, { message: "Unauthorized" }),
      ["run", "--spec", specs],
      3,
      /may have expired/,
    ],
    [
      "a selector that matches nothing",
      nodesHandler([{ name: "n" }]),
      ["verify", "--nodes", "pool=x"],
      2,
      /pool=x matches no node/,
    ],
    [
      "an unknown context",
      nodesHandler([]),
      ["verify", "--context", "third"],
      2,
      /no context "third"\nFix: .* first, second/,
    ],
    [
      "an option of kind",
      nodesHandler([]),
      ["run", "--kubernetes", "1.34"],
      2,
      /--kubeconfig and --kubernetes contradict/,
    ],
    [
      "specs that all need a node of their own",
      nodesHandler([]),
      ["run", "--grep", "^DynamicKubeletConfig"],
      2,
      /needs a node of its own/,
    ],
  ];
  for (const [what, handle, args, code, message] of REFUSALS) {
    it(`answers ${what} with ${code} and its cause`, async () => {
      const { exitCode, stdout, stderr } = await nodeproof(handle, ...args);
      expect(stderr)
        .to.match(message)
        .and.match(/^nodeproof: .*\n(Fix: .*\n)?$/);
      expect({ exitCode, stdout }).to.eql({ exitCode: code, stdout: "" });
    });
  }
});
