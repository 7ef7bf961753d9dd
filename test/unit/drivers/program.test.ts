import { execFile } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { promisify } from "node:util";
import { Client, credentials } from "@grpc/grpc-js";
import { expect } from "chai";
import { SpecScope } from "../../../lib/sdk/declare/scope.js";
import { sharedState } from "../../../lib/sdk/declare/shared-state.js";
import { Calls } from "../../../lib/sdk/drivers/calls.js";
import { CsiDriver } from "../../../lib/sdk/drivers/csi/driver.js";
import { CSI_NODE } from "../../../lib/sdk/drivers/csi/protocol.js";
import { DraDriver } from "../../../lib/sdk/drivers/dra/driver.js";
import { relayGrpc } from "../../../lib/sdk/drivers/grpc/relay.js";
import { define } from "../../../lib/sdk/drivers/grpc/services.js";
import { runProgram } from "../../../lib/sdk/drivers/program.js";
import { SpecClock } from "../../../lib/sdk/waits/spec-clock.js";
import { useLocalNode } from "../../support/local-node.js";

describe("a user's own driver", () => {
  const { node, pathOf } = useLocalNode();
  node.sh = async (script, ...args) =>
    (await promisify(execFile)("sh", ["-ec", script, "sh", ...args])).stdout.trimEnd();
  node.readFile = (path) => node.sh('cat "$1"', path);

  function inSpec<T>(work: () => T): T {
    const scope = new SpecScope(new AbortController().signal, new SpecClock(false), () => {});
    return sharedState.running.run({ node, scope }, work);
  }

  const run = (...command: string[]) =>
    inSpec(() => runProgram(node, { command, socket: pathOf("own"), log: pathOf("log") }));

  it("runs until it is killed, answers through the relay, and can be run again", async () => {
    const start = () => run(process.execPath, "examples/drivers/scratch-driver.mjs", pathOf("own"));
    const kill = await start();
    const calls = new Calls();
    await relayGrpc(node, { listen: pathOf("front"), target: pathOf("own"), calls, services: [CSI_NODE] });
    const methods = await define(CSI_NODE);
    const ask = (method: string, request: object = {}) =>
      new Promise((resolve) => {
        const { path, requestSerialize, responseDeserialize } = methods[method]!;
        const options = { "grpc.use_local_subchannel_pool": 1 };
        const client = new Client(`unix:${pathOf("front")}`, credentials.createInsecure(), options);
        client.makeUnaryRequest(path, requestSerialize, responseDeserialize, request, () => resolve(client.close()));
      });
    await ask("NodeGetInfo");
    await ask("NodeStageVolume");
    await node.sh('mkdir "$1"', pathOf("x".repeat(150)));
    await ask("NodeUnpublishVolume", { volumeId: "a", targetPath: pathOf("x".repeat(150)) });
    const pid = readFileSync(pathOf("log.pid"), "utf8").trim();
    await kill();
    expect(existsSync(`/proc/${pid}`), "its process").to.equal(false);
    await start();
    await ask("NodeGetCapabilities");

    expect(calls.all.map(({ outcome }) => outcome)).to.eql(["OK", "Unimplemented", "OK", "OK"]);
    expect(calls.all[0]!.answer).to.include({ nodeId: "node" });
    expect(existsSync(pathOf("x".repeat(150))), "the target").to.equal(false);
  });

  it("that ends at once is the host's error, in its own words", async () => {
    const error = (await run("sh", "-c", "echo no licence; exit 3").catch((thrown: unknown) => thrown)) as Error;

    expect(error.name).to.equal("HostError");
    expect(error.message).to.include("exited with 3: no licence");
  });

  for (const [options, words] of [
    [{ sockett: "/a" }, 'no option "sockett"'],
    [{ name: "../etc" }, "needs a name such as"],
    [{ command: ["driver"] }, "needs the socket that the command serves"],
    [{ command: "driver --flag", socket: "/a" }, "lists of words"],
    [{ socket: "unix:///a" }, "whole path"],
    [{ answers: { NodePublish: () => {} } }, 'no method "NodePublish"'],
    [{ capabilities: ["STAGE"] }, 'no capability "STAGE"'],
    [{ socket: "/a", capabilities: [] }, '"capabilities" is for nodeproof\'s own driver'],
  ] as const)
    it(`is refused with ${Object.keys(options).join(" and ")}: ${words}`, () =>
      expect(() => inSpec(() => new CsiDriver(node, options as object))).to.throw(TypeError, words));

  it("for DRA needs its name", () => {
    expect(() => inSpec(() => new DraDriver(node, { socket: "/a" }))).to.throw("needs the name");
  });
});
