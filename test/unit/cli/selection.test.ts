import { join } from "node:path";
import { expect } from "chai";
import { nonEmptyLines } from "../../../lib/base/text.js";
import { runCli } from "../../support/cli.js";
import { folderOfScripts } from "../../support/programs.js";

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
    const { versions, stderr } = await listed("--kubernetes", "1.34,1.36,1.37.9,1.52,1.53.0-rc.1");

    expect(versions).to.eql(["1.34", "1.36", "1.37.9", "1.52", "1.53.0-rc.1"]);
    expect(nonEmptyLines(stderr)).to.have.lengthOf(1);
    expect(stderr).to.match(/unproven on Kubernetes 1\.36\.4, 1\.37\.9, 1\.52\.0, 1\.53\.0-rc\.1:/);
  });
});

describe("image list --needed", () => {
  it("prints what the selection pulls, without an engine", async () => {
    expect(await needed()).to.have.members([
      "kindest/node:v1.34.3",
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
