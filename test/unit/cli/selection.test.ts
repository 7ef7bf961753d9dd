import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { nonEmptyLines } from "../../../lib/base/text.js";
import { runCli } from "../../support/cli.js";
import { folderOfScripts } from "../../support/programs.js";
import { temporaryFolder } from "../../support/temporary.js";

async function listed(...args: string[]) {
  const { exitCode, stdout, stderr, output } = await runCli(["list", "--json", ...args]);
  expect(exitCode, output).to.equal(0);
  const specs: { suite: string; kubernetes: string; skip?: string }[] = JSON.parse(stdout);
  const distinct = (key: "suite" | "kubernetes") => [...new Set(specs.map((spec) => spec[key]))];
  return { suites: distinct("suite"), versions: distinct("kubernetes"), stderr };
}

async function needed(...args: string[]) {
  const { exitCode, stdout, output } = await runCli(["image", "list", "--needed", ...args], {
    env: { DOCKER_HOST: "unix:///absent/docker.sock" },
  });
  expect(exitCode, output).to.equal(0);
  return nonEmptyLines(stdout);
}

const kubeletThatSays = (version: string) =>
  join(folderOfScripts({ kubelet: `echo 'Kubernetes ${version}'` }), "kubelet");

describe("a selection", () => {
  async function idsOf(...args: string[]): Promise<string[]> {
    const { exitCode, stdout, output } = await runCli(["list", "--json", ...args]);
    expect(exitCode, output).to.equal(0);
    return (JSON.parse(stdout) as { id: string }[]).map(({ id }) => id);
  }

  it("takes what failed in a report folder, and a whole id", async () => {
    const folder = temporaryFolder();
    const stored = JSON.parse(readFileSync("test/fixtures/results-v1/results.json", "utf8"));
    const cases: { kind: string; id: string; outcome: string }[] = stored.runs[0].cases;
    const specs = cases.filter(({ kind }) => kind === "spec");
    for (const spec of specs) spec.outcome = spec === specs[1] ? "failed" : "passed";
    writeFileSync(join(folder, "results.json"), JSON.stringify(stored));

    expect(await idsOf("--failed", folder)).to.eql([specs[1]!.id]);
    expect(await idsOf("--grep", specs[0]!.id)).to.eql([specs[0]!.id]);
  });

  it("takes the specs with a label, but for those with a negated one, and a user's beside the built-in ones", async () => {
    const { stdout, output } = await runCli([
      "list",
      "--json",
      "--spec",
      "built-in",
      "examples/specs/*.ts",
      "--label",
      "!slow",
    ]);
    const specs: { suite: string; requirements: { labels: string[] } }[] = JSON.parse(stdout || `"${output}"`);
    expect(specs.map(({ suite }) => suite)).to.include.members(["PodLimit", "Eviction"]);
    expect(specs.flatMap(({ requirements }) => requirements.labels))
      .to.include("NodeConformance")
      .and.not.include("Slow");
    expect((await runCli(["list", "--label", "Absent"])).stderr).to.match(
      /no spec has the label "Absent"\nFix: .*NodeConformance/,
    );
  });

  it("adds up a repeated --grep, --skip and --kubernetes", async () => {
    const greps = ["^(Evict)ion", "^ImagePu(l)\\1", "^Metrics", "^SummaryAPI"].flatMap((each) => ["--grep", each]);
    const { suites, versions } = await listed(
      ...greps,
      "--skip",
      "^Metrics",
      "--skip",
      "^Summary",
      "--kubernetes",
      "1.31",
      "--kubernetes",
      "1.33,1.34",
    );

    expect(suites).to.have.members(["Eviction", "ImagePull"]);
    expect(versions).to.eql(["1.31", "1.33", "1.34"]);
  });

  it("takes releases that are newer than the data, with one notice", async () => {
    const { versions, stderr } = await listed("--kubernetes", "1.34.12,1.36,1.37.9,1.52,1.53.0-rc.1");

    expect(versions).to.eql(["1.34.12", "1.36", "1.37.9", "1.52", "1.53.0-rc.1"]);
    expect(nonEmptyLines(stderr)).to.have.lengthOf(1);
    expect(stderr).to.match(/unproven on Kubernetes 1\.36\.4, 1\.37\.9, 1\.52\.0, 1\.53\.0-rc\.1:/);
  });
});

describe("image list --needed", () => {
  it("prints what the selection pulls, without an engine", async () => {
    expect(await needed()).to.have.members([
      "kindest/node:v1.34.11",
      "kindest/node:v1.21.14",
      "busybox:1.37",
      "registry:2.8.3",
    ]);
    expect(
      await needed("--grep", "^Eviction", "--kubernetes", "1.37", "--image-registry", "https://mirror.test/hub/"),
    ).to.eql(["mirror.test/hub/kindest/node:v1.37.0", "mirror.test/hub/busybox:1.37"]);
  });

  for (const [says, node] of [
    ["v1.36.1", "v1.36.4"],
    ["v1.52.0-alpha.1.77+0123abc-dirty", "v1.37.0"],
    ["v0.0.0-master+$Format:%H$", "v1.37.0"],
  ] as const) {
    it(`puts a kubelet that says ${says} on ${node}`, async () => {
      expect(await needed("--kubelet", kubeletThatSays(says))).to.include(`kindest/node:${node}`);
    });
  }
});
