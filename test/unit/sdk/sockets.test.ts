import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import type { Duplex } from "node:stream";
import { buffer } from "node:stream/consumers";
import { expect } from "chai";
import { forwardSocket, serveSocket } from "../../../lib/sdk/node/sockets.js";
import { useLocalNode } from "../../support/local-node.js";

describe("Unix sockets on a node", () => {
  const { node, pathOf } = useLocalNode();
  let path: string;

  const exchange = (at: string, bytes: Buffer) => buffer(connect({ path: at, allowHalfOpen: true }).end(bytes));
  const echo = (connection: Duplex) => void connection.pipe(connection);
  const failureOf = (promise: Promise<unknown>) => promise.then(String, (error: Error) => error.message);

  async function expectEchoes(at: string) {
    const messages = [randomBytes(3_000_000), Buffer.from([0, 10, 255]), Buffer.alloc(0), randomBytes(70_000)];
    const answers = await Promise.all(messages.map((message) => exchange(at, message)));
    expect(answers.map((answer, index) => answer.equals(messages[index]!))).to.deep.equal([true, true, true, true]);
  }

  beforeEach(() => (path = pathOf("-it's $a socket")));

  it("serves connections side by side, and removes the socket when it is closed", async () => {
    const socket = await serveSocket(node, path, echo);
    await expectEchoes(path);
    const idle = connect(path).resume();
    idle.write("x");
    await once(idle, "data");

    await Promise.all([socket.close(), once(idle, "close")]);
    expect(existsSync(path)).to.equal(false);
  });

  it("forwards connections, also to the server's successor", async () => {
    const first = createServer({ allowHalfOpen: true }, echo).listen(path);
    const socket = await forwardSocket(node, path);
    await expectEchoes(socket.path);
    await once(first.close(), "close");
    await once(connect(socket.path).resume(), "close");

    const second = createServer({ allowHalfOpen: true }, echo).listen(path);
    node.defer(() => second.close());
    await expectEchoes(socket.path);
    await socket.close();
    expect(existsSync(socket.path)).to.equal(false);
  });

  it("leaves the socket of another server alone", async () => {
    const socket = await serveSocket(node, path, echo);
    expect(await failureOf(serveSocket(node, path, echo))).to.include("already in use");
    rmSync(path);
    await serveSocket(node, path, echo);
    await socket.close();

    await expectEchoes(path);
  });

  it("says why a socket cannot be had", async () => {
    expect(await failureOf(forwardSocket(node, path))).to.equal(
      `cannot reach the socket ${path} on worker: No such file or directory`,
    );
    writeFileSync(path, "");
    expect(await failureOf(forwardSocket(node, path))).to.include("it is not a socket");
    expect(await failureOf(serveSocket(node, `${path}${"x".repeat(100)}`, echo))).to.include("longer than 107");
  });
});
