import { randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { exec, tryExec } from "../../../lib/base/exec.js";
import { packageRoot, packageVersion } from "../../../lib/base/paths.js";
import { openAccount } from "../../../lib/cli/pod/account.js";
import { pack } from "../../../lib/cli/pod/command.js";
import { Delivery, unpackDeliveries } from "../../../lib/cli/pod/delivery.js";
import { readContext } from "../../../lib/kube/kubeconfig-file.js";
import { temporaryFolder } from "../../support/temporary.js";

describe("nodeproof in a pod", () => {
  it("reaches an IPv6 server by the file of its token", async () => {
    const mount = temporaryFolder();
    for (const name of ["token", "namespace"]) writeFileSync(join(mount, name), "own\n");
    const env = { KUBERNETES_SERVICE_HOST: "fd00::1", KUBERNETES_SERVICE_PORT: "443" };
    const { kubeconfig, namespace, scratch } = await openAccount(env, mount);
    const { cluster, user } = await readContext({ file: kubeconfig });
    await exec("rm", ["-r", scratch]);
    expect([namespace, cluster.server, user]).to.eql([
      "own",
      "https://[fd00::1]:443",
      { tokenFile: join(mount, "token") },
    ]);
  });

  it("delivers a report in pieces, again if one is cut off, and unpacks only whole ones", async () => {
    const [source, kept, archive] = [temporaryFolder(), temporaryFolder(), join(temporaryFolder(), "report.tar.gz")];
    const content = randomBytes(3 * 2 ** 20);
    writeFileSync(join(source, "evidence"), content);
    await pack(source, archive);
    let pieces = 0;
    const api = {
      exec: (_target, [program, ...args], input) =>
        tryExec(program, args, { input: input && ++pieces === 2 ? input.subarray(0, 9) : input }),
    };
    await Delivery.begin(api, {}, join(kept, "shard-2"));
    await (await Delivery.begin(api, {}, join(kept, "shard-1"))).send(archive);
    const [report, ...others] = await unpackDeliveries(kept, temporaryFolder());
    expect([pieces, others, readFileSync(join(report!, "evidence")).equals(content)]).to.eql([3, [], true]);
  });

  it("tells Sonobuoy of bad input by an error in JUnit", async () => {
    const results = temporaryFolder();
    const args = [join(packageRoot, "dist/lib/cli/pod/main.js"), "sonobuoy", "run", "--shard=1/2"];
    const { exitCode } = await tryExec(process.execPath, args, {
      env: { SONOBUOY_RESULTS_DIR: results, TMPDIR: temporaryFolder() },
    });
    const archive = readFileSync(join(results, "done"), "utf8");
    expect(await exec("tar", ["-xzOf", archive, "./junit_nodeproof_01.xml"])).to.match(
      /<error .*the pod sets --shard itself/,
    );
    expect(exitCode).to.equal(2);
  });

  it("has manifests that name this version's image", () => {
    for (const name of ["job.yaml", "sonobuoy-plugin.yaml"]) {
      const tags = readFileSync(join(packageRoot, "examples/in-cluster", name), "utf8").match(/(?<=image: \S+:)\S+/g);
      expect([...new Set(tags)]).to.eql([packageVersion()]);
    }
  });
});
