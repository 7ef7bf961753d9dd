import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { runCli } from "../../support/cli.js";
import { temporaryFolder } from "../../support/temporary.js";

const CASES: [args: string[], message: RegExp][] = [
  [["--no-such-option"], /unknown option '--no-such-option'/],
  [["--grep", "("], /--grep/],
  [["--grep", "NoSuchSuite"], /selects no spec.*\n.*The suites are .*CPUManager, /],
  [["--kubernetes", "banana"], /banana/],
  [["--kubernetes", "1.26", "--image-source", "packages"], /1\.26.*1\.25\.3/s],
  [["--kubernetes", "1.34", "--grep", "DynamicKubeletConfig"], /no selected spec applies/],
  [["--kubernetes", "1.34", "--image", "kindest/node:v1.34.3"], /--image/],
  [["--kubernetes", "1.12"], /no node image for Kubernetes 1\.12/],
  [["--image-registry", "mirror"], /--image-registry.*\n.*a dot or a port/],
  [["--image-registry", "mirror.test/Hub"], /--image-registry/],
  [["--runtime", "absent"], /--runtime absent does not exist/],
  [["--runtime", "."], /holds no program/],
  [["--lanes", "0"], /--lanes/],
  [["--shard", "3/2"], /--shard/],
  [["--timeout-scale", "-1"], /--timeout-scale/],
  [["--reuse", "--keep", "never"], /contradict/],
  [["--kubelet", "absent"], /absent/],
  [["--kubelet-config", "absent.yaml"], /absent\.yaml/],
  [["--kind-config", "broken.spec.js"], /broken\.spec\.js/],
  [["--spec", "absent/*.ts"], /matches no TypeScript or JavaScript file/],
  [["--spec", "broken.spec.js"], /broken\.spec\.js cannot be loaded/],
];

describe("bad input to run", () => {
  for (const [args, message] of CASES) {
    it(`${args.join(" ")} is exit 2 with its cause, and starts nothing`, async () => {
      const cwd = temporaryFolder();
      const home = join(cwd, "home");
      writeFileSync(join(cwd, "broken.spec.js"), "describe((");
      const { exitCode, stderr, output } = await runCli(["run", ...args], { cwd, env: { NODEPROOF_HOME: home } });

      expect(exitCode, output).to.equal(2);
      expect(stderr)
        .to.match(message)
        .and.not.match(/^\s+at /m);
      expect(existsSync(join(home, "clusters")), "a cluster's record").to.equal(false);
      expect(readdirSync(cwd)).to.not.include("reports");
    });
  }
});
