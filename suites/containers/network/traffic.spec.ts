import { AWAIT_IDLE, eventually, expect, pods, present, requiring, useNode, type TestPod } from "nodeproof";
import { CONFORMANCE } from "../../support/labels.js";
import { openStream } from "../support/stream.js";

const PORT = 8080;
const SERVE = `mkdir /tmp/www; hostname >/tmp/www/name; httpd -p ${PORT} -h /tmp/www`;

/** busybox has no UDP server. The kernel counts the datagrams that reach a network namespace and find no listener. */
const DATAGRAMS =
  "cat /proc/net/snmp /proc/net/snmp6 2>/dev/null | awk '/^Udp: [0-9]/ { n += $3 } /^Udp6NoPorts/ { n += $2 } END { print n }'";

const CLIENTS = {
  "one pod reach another": { access: "pods", hostNetwork: false },
  "the node reach a pod": { access: "host", hostNetwork: true },
} as const;

describe("Containers", () => {
  const node = useNode({ access: "pods" });

  async function startServer(): Promise<{ server: TestPod; address: string }> {
    const server = await node.run(pods.idle({ name: "server", first: SERVE }));
    await server.sh(AWAIT_IDLE);
    return { server, address: present((await server.status()).podIP, "the server's address") };
  }

  for (const [what, { access, hostNetwork }] of Object.entries(CLIENTS)) {
    const startClient = (): Promise<TestPod> => node.run(pods.idle({ name: "client", spec: { hostNetwork } }));

    requiring({ ...CONFORMANCE, access }).it(`lets ${what} over HTTP`, async () => {
      const [{ server, address }, client] = await Promise.all([startServer(), startClient()]);
      const url = `http://${address.includes(":") ? `[${address}]` : address}:${PORT}/name`;

      // A network plugin may program the way to a new pod after its start.
      await eventually("the server answers", async () =>
        expect(await client.sh(`timeout 10 wget -Y off -q -O - '${url}' 2>&1 || true`)).to.equal(server.name),
      );
    });

    requiring({ ...CONFORMANCE, access }).it(`lets ${what} over UDP`, async () => {
      const [{ server, address }, client] = await Promise.all([startServer(), startClient()]);
      expect(await server.sh(DATAGRAMS), "the datagrams before any is sent").to.equal("0");

      await eventually("a datagram has arrived", async () => {
        await client.exec(["timeout", "2", "tftp", "-g", "-r", "any", "-l", "-", address, String(PORT)]);
        expect(Number(await server.sh(DATAGRAMS)), "the datagrams").to.be.above(0);
      });
    });
  }

  it("forwards a client's connection to a port of a pod", async () => {
    const { server } = await startServer();
    const stream = await openStream(node, `${server.path}/portforward?ports=${PORT}`);
    stream.send(0, "GET /name HTTP/1.0\r\n\r\n");

    await eventually("the server answers", () => expect(stream.received(0)).to.include(`\r\n\r\n${server.name}\n`));
  });
});
