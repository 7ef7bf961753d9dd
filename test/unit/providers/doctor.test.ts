import { join } from "node:path";
import { expect } from "chai";
import { runCli } from "../../support/cli.js";
import { temporaryFolder } from "../../support/temporary.js";

describe("doctor", () => {
  it("tells a user who is not root that images from packages are out of reach", async () => {
    const home = temporaryFolder();
    const { exitCode, stdout } = await runCli(["doctor"], {
      env: {
        NODEPROOF_HOME: home,
        DOCKER_HOST: `unix://${join(home, "absent.sock")}`,
        NODE_OPTIONS: "--import=data:text/javascript,process.getuid=()=>1000",
      },
    });
    expect(stdout).to.match(/^limit +packages +images from packages need root.*\n.*--image-source registry/m);
    expect(exitCode, "with no engine").to.equal(3);
  });
});
