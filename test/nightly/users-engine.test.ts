import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { exec } from "../../lib/base/exec.js";
import { outcomesOf, Sandbox, useEngine } from "../support/sandbox.js";
import { temporaryFolder } from "../support/temporary.js";

const GUARD = "/etc/systemd/system/kubelet.service.d/05-nodeproof-metadata-guard.conf";

describe("a user's own engine and image", () => {
  const host = useEngine();
  const image = `nodeproof-test/unguarded:${process.pid}`;
  const user = temporaryFolder();
  let sandbox: Sandbox;

  before(async () => {
    const { engine } = host;
    const container = await engine.docker(["create", host.image]);
    writeFileSync(join(user, "empty"), "");
    await engine.docker(["cp", join(user, "empty"), `${container}:${GUARD}`]);
    await engine.docker(["commit", "--change", "LABEL nodeproof.metadata-guard=none", container, image]);
    await engine.docker(["rm", "--volumes", container]);

    sandbox = Sandbox.on(engine);
    Object.assign(sandbox.env, { DOCKER_HOST: undefined, DOCKER_CONFIG: undefined, HOME: user });
    const env = { ...engine.env, ...sandbox.env };
    await exec("docker", ["context", "create", "mine", "--docker", `host=${engine.env.DOCKER_HOST}`], { env });
    await exec("docker", ["context", "use", "mine"], { env });
  });

  after(async () => {
    await sandbox.cli("clean");
    const id = await host.engine.docker(["image", "inspect", "--format", "{{.Id}}", image]);
    const guarded = await host.engine.docker([
      "image",
      "ls",
      "--quiet",
      "--filter",
      `since=${id}`,
      "nodeproof/guarded",
    ]);
    await host.engine.tryDocker(["image", "rm", ...guarded.split("\n").filter(Boolean), image]);
  });

  it("runs --image through a Docker context, guards it, and keeps the cluster of a failure until `clean`", async () => {
    const args = ["--keep", "failed", "--grep", "describes|always"];
    const report = await sandbox.run("options", args, { subject: ["--image", image] }).endsWith(1);

    expect(outcomesOf(report)).to.eql({ "describes its node": "passed", "always fails": "failed" });
    expect(report.run.targets[0]).to.include({ version: "1.34.3", image });
    const [node = "", , route] = report.caseOf("describes its node").notes!;
    expect(route).to.equal("unreachable 169.254.0.0/16");
    expect(report.caseOf("always fails").rerun).to.include(`--image ${image}`);
    expect(existsSync(join(user, ".kube")), "~/.kube").to.be.false;

    expect(existsSync(/KUBECONFIG=([^,]+)/.exec(report.stdout)![1]!), "the kubeconfig that it names").to.be.true;
    expect(await host.engine.docker(["exec", node, "systemctl", "is-active", "kubelet"])).to.equal("active");
    expect((await sandbox.cli("clean")).stdout).to.equal(`removed ${[...sandbox.clusters].join()}\n`);
    await sandbox.expectNothingLeft();
  });
});
