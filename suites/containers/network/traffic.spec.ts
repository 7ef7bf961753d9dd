import { eventually, expect, pods, present, requiring, useNode, type TestPod } from "nodeproof";
import { CONFORMANCE } from "../../support/labels.js";
import { untilLogged } from "../../support/logs.js";
import { openStream } from "../support/stream.js";

const PORT = 8080;
const SERVE = `mkdir /tmp/www; hostname >/tmp/www/name; httpd -p ${PORT} -h /tmp/www; echo serving`;

/** busybox has no UDP server. The kernel counts the datagrams that reach a network namespace and find no listener. */
const DATAGRAMS =
  "cat /proc/net/snmp /proc/net/snmp6 2>/dev/null | awk '/^Udp: [0-9]/ { n += $3 } /^Udp6NoPorts/ { n += $2 } END { print n }'";
const COUNT_DATAGRAMS = `count() { ${DATAGRAMS}; }
  echo "at first: $(count)"; until [ "$(count)" -gt 0 ]; do sleep 0.5; done; echo arrived`;

const CLIENTS = {
  "one pod reach another": { access: "pods", hostNetwork: false },
  "the node reach a pod": { access: "host", hostNetwork: true },
} as const;

describe("Containers", () => {
  const node = useNode({ access: "pods" });

  async function startServer(first: string): Promise<{ server: TestPod; address: string }> {
    const server = await node.submit(pods.idle({ name: "server", first }));
    const { status } = await server.untilRunning();
    return { server, address: present(status?.podIP, "the server's address") };
  }

  for (const [what, { access, hostNetwork }] of Object.entries(CLIENTS)) {
    // A client tries again and again, since a network plugin may program the way to a new pod after its start.
    const startClient = (first: string): Promise<TestPod> =>
      node.run(pods.idle({ name: "client", first, spec: { hostNetwork } }));

    requiring({ ...CONFORMANCE, access }).it(`lets ${what} over HTTP`, async () => {
      const { server, address } = await startServer(SERVE);
      const url = `http://${address.includes(":") ? `[${address}]` : address}:${PORT}/name`;
      const client = await startClient(`until timeout 10 wget -Y off -q -O - '${url}'; do sleep 1; done`);

      await untilLogged(client, `${server.name}\n`);
    });

    requiring({ ...CONFORMANCE, access }).it(`lets ${what} over UDP`, async () => {
      const { server, address } = await startServer(COUNT_DATAGRAMS);
      expect(await untilLogged(server, "at first"), "its log before any datagram is sent").to.equal("at first: 0\n");
      await startClient(`while :; do timeout 1 tftp -g -r any -l - ${address} ${PORT}; sleep 1; done &`);

      await untilLogged(server, "arrived");
    });
  }

  it("forwards a client's connection to a port of a pod", async () => {
    const { server } = await startServer(SERVE);
    await untilLogged(server, "serving");
    const stream = await openStream(node, `${server.path}/portforward?ports=${PORT}`);
    stream.send(0, "GET /name HTTP/1.0\r\n\r\n");

    await eventually("the server answers", () => expect(stream.received(0)).to.include(`\r\n\r\n${server.name}\n`));
  });
});
