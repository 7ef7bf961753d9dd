import { delimiter, join } from "node:path";
import { expect } from "chai";
import { defaultLanes } from "../../../lib/providers/kind/engine/capabilities.js";
import { runCli } from "../../support/cli.js";
import { folderOfScripts } from "../../support/programs.js";
import { readReport } from "../../support/report.js";
import { temporaryFolder } from "../../support/temporary.js";

const INFO = { ServerVersion: "28.0.0", CgroupVersion: "2", NCPU: 4, MemTotal: 2 ** 34, Architecture: "x86_64" };
const DELEGATED = { SecurityOptions: ["name=rootless"], MemoryLimit: true, PidsLimit: true, CPUShares: true };
const SOCKET = "unix:///absent/docker.sock";

/** A docker command whose engine has no image, and which reaches nothing. */
function docker({ client = "Docker version 28.0.0", host = SOCKET, server = "{}", info = {}, context = "" } = {}) {
  const own = JSON.stringify([{ Name: "mine", Endpoints: { docker: { Host: host } } }]);
  return `case $1 in
    --version) echo '${client}' ;;
    context) echo '${context || own}' ;;
    version) echo '${server}' ;;
    info) echo '${JSON.stringify({ ...INFO, ...info })}' ;;
    pull) echo 'Error response from daemon: toomanyrequests: You have reached your pull rate limit' >&2; exit 1 ;;
    image) [ "$2" = ls ] ;;
    *) exit 1 ;;
  esac`;
}

async function runOn(scripts: Record<string, string>, ...args: string[]) {
  const folder = temporaryFolder();
  const programs = folderOfScripts({ kind: "echo kind version 0.31.0", ...scripts });
  const env = {
    PATH: [programs, process.env.PATH].join(delimiter),
    NODEPROOF_HOME: temporaryFolder(),
    DOCKER_HOST: undefined,
  };
  const ended = await runCli(["run", "--grep", "^ImagePull a cold pull gives", "--report-dir", folder, ...args], {
    env,
  });
  expect(ended.output).to.not.match(/^\s+at |TypeError/m);
  return { ...ended, ...readReport(folder) };
}

describe("an engine that is not supported", () => {
  const REFUSALS = {
    "podman-docker": [
      { client: "podman version 5.4.2", context: "[]" },
      /docker command is podman version 5\.4\.2, .*only with Docker/,
    ],
    "Podman's socket": [{ server: '{"Components":[{"Name":"Podman Engine"}]}' }, /is Podman, .*only with Docker/],
    "ssh://": [{ host: "ssh://builder.test" }, /ssh:\/\/builder\.test is reached over SSH/],
    "a context of another shape": [{ context: '{"Name":"default"}' }, /context cannot be read: it is \{"Name"/],
  } as const;
  for (const [name, [stub, message]] of Object.entries(REFUSALS)) {
    it(`is named, with exit 3: ${name}`, async () => {
      const { exitCode, caseOf } = await runOn({ docker: docker(stub) });

      expect(caseOf("engine").problem?.message).to.match(message);
      expect(exitCode).to.equal(3);
    });
  }
});

describe("a rootless engine", () => {
  it("skips a release that kind cannot boot on it, with the reason", async () => {
    const { exitCode, specs } = await runOn({ docker: docker({ info: DELEGATED }) }, "--kubernetes", "1.21");

    expect(specs[0]).to.deep.include({ outcome: "skipped", skippedFor: "host" });
    expect(specs[0]?.problem?.message).to.match(/before Kubernetes 1\.22 on a rootless engine/);
    expect(exitCode).to.equal(3);
  });

  it("skips every release without delegated controllers", async () => {
    const { specs } = await runOn({ docker: docker({ info: { ...DELEGATED, CgroupDriver: "none" } }) });

    expect(specs[0]?.problem?.message).to.match(/controllers delegated/);
  });
});

describe("a pull that fails", () => {
  it("names the image and the registry's reason", async () => {
    const { exitCode, caseOf } = await runOn(
      { docker: docker() },
      "--image-source",
      "registry",
      "--image-registry",
      "mirror.test/hub",
    );

    expect(caseOf("node-image").problem?.message).to.match(
      /^mirror\.test\/hub\/kindest\/node:v1\.34\.\d+ could not be pulled: toomanyrequests/,
    );
    expect(exitCode).to.equal(3);
  });

  it("tests no other image in place of a mirror's", async () => {
    const { exitCode, caseOf, run } = await runOn({ docker: docker() }, "--image-registry", "mirror.test/hub");

    expect(caseOf("node-image").problem?.message).to.include("could not be pulled").and.not.include("from packages");
    expect(run.targets[0]?.image).to.equal(undefined);
    expect(exitCode).to.equal(3);
  });

  it("is still told when the image from packages cannot be built either", async () => {
    const { caseOf, run } = await runOn({
      docker: docker(),
      mmdebstrap: "echo no room >&2; exit 1",
      "apt-get": "exit 1",
    });

    expect(run.notices.find(({ level }) => level === "warning")?.text).to.match(
      /kindest\/node:v1\.34\.\d+ .*toomanyrequests/,
    );
    expect(caseOf("node-image").problem?.message).to.match(
      /toomanyrequests.*\nNor could an image of 1\.34\.3 from packages/,
    );
  });
});

describe("a kind that is too old for the release", () => {
  it("is named before anything is pulled", async () => {
    const { exitCode, caseOf, output } = await runOn({ docker: docker() }, "--kubernetes", "1.37");

    expect(caseOf("node-image").problem?.message).to.match(
      /kind 0\.31\.0 is too old for Kubernetes 1\.37.*\n.*setup --kubernetes 1\.37/,
    );
    expect(output).to.not.include("pulling");
    expect(exitCode).to.equal(3);
  });

  it("gives way to a newer one later on the search path", async () => {
    const [old, newer] = ["0.31.0", "0.33.0-alpha+abc"].map((version) =>
      folderOfScripts({ docker: docker(), kind: `echo kind version ${version}` }),
    );
    const env = {
      PATH: [old, newer, process.env.PATH].join(delimiter),
      NODEPROOF_HOME: join(temporaryFolder(), "home"),
    };

    expect((await runCli(["doctor"], { env })).stdout).to.match(/^ok +kind +kind version 0\.33\.0$/m);
  });
});

describe("the default lanes", () => {
  const facts = { version: "28", cgroupVersion: 2, cpus: 2, memoryBytes: 2 ** 35, architecture: "amd64" } as const;
  const GIB = 2 ** 30;

  it("are fewer for an image with preloaded images, and fit the engine's disk", () => {
    expect(defaultLanes(facts, { nodeBytes: 0.02 * GIB, freeBytes: 100 * GIB }, 1024)).to.equal(12);
    expect(defaultLanes(facts, { nodeBytes: 0.8 * GIB, freeBytes: 100 * GIB }, 1024)).to.equal(8);
    expect(defaultLanes(facts, { nodeBytes: 0.8 * GIB, freeBytes: 7 * GIB }, 1024)).to.equal(4);
    expect(defaultLanes(facts, { nodeBytes: 0.8 * GIB, freeBytes: 0 }, 1024)).to.equal(1);
  });
});
