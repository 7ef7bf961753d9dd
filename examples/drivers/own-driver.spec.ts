import { readFile } from "node:fs/promises";
import { CsiDriver, driverSpecs, expect, pods, useNode } from "nodeproof";

const SOCKET = "/run/scratch-driver/csi.sock";

describe("ScratchDriver", () => {
  const node = useNode({ versions: ">=1.25" });

  async function startDriver(): Promise<CsiDriver> {
    // A driver in Go is one file. This one needs Node.js beside it, so this machine must have the node's platform.
    await node.writeFile("/opt/driver/node", await readFile(process.execPath));
    await node.writeFile("/opt/driver/main.mjs", await readFile(new URL("scratch-driver.mjs", import.meta.url)));
    await node.sh("chmod +x /opt/driver/node");
    const command = ["/opt/driver/node", "/opt/driver/main.mjs", SOCKET];
    return new CsiDriver(node, { command, socket: SOCKET }).start();
  }

  driverSpecs(async () => {
    const driver = await startDriver();
    return { driver, manifest: pods.idle({ volumes: { data: driver.inline() } }) };
  });

  it("mounts one tmpfs, although the kubelet has to ask three times", async () => {
    const driver = await startDriver();
    driver.calls.inject({ method: "NodePublishVolume", loseAnswer: "DeadlineExceeded", times: 2 });
    await node.run(pods.idle({ volumes: { data: driver.inline() } }));

    const { request } = await driver.calls.untilAnswered("NodePublishVolume");
    expect(await node.sh('findmnt --noheadings --output FSTYPE "$1"', request.targetPath ?? "")).to.equal("tmpfs");
  });
});
