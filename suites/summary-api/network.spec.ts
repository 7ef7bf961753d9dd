import {
  eventually,
  expect,
  pods,
  present,
  requiring,
  useNode,
  type InterfaceStats,
  type Pod,
  type TestPod,
} from "nodeproof";
import { KiB } from "../support/units.js";
import { untilMeasured } from "./readings.js";

const FILE_BYTES = 64 * KiB;
const MAY_RENAME = { securityContext: { capabilities: { add: ["NET_ADMIN"] } } };

type Traffic = Required<Pick<InterfaceStats, "rxBytes" | "txBytes">>;

function trafficIn(netDev: string, name: string): Traffic {
  const line = netDev.split("\n").find((each) => each.trim().startsWith(`${name}:`));
  const counters = present(line, `${name} in /proc/net/dev`).split(":")[1]?.trim().split(/\s+/) ?? [];
  return { rxBytes: Number(counters[0]), txBytes: Number(counters[8]) };
}

describe("SummaryAPI", () => {
  const node = useNode({ access: "pods", early: true });

  /** The Summary's counters must come to lie between two readings of the kernel's. */
  async function expectTraffic(
    truth: () => Promise<Traffic>,
    reported: () => Promise<InterfaceStats | undefined>,
  ): Promise<void> {
    const before = await truth();
    await untilMeasured("the Summary has the traffic", async () => {
      const stats = await reported();
      expect(stats?.rxBytes, "rxBytes").to.be.at.least(before.rxBytes);
      const after = await truth();
      expect(stats?.rxBytes, "rxBytes").to.be.at.most(after.rxBytes);
      expect(stats?.txBytes, "txBytes").to.be.within(before.txBytes, after.txBytes);
    });
  }

  /** Runs a pod that has downloaded a file from another. Only the answer is large, so a swap of directions shows. */
  async function runWithTraffic(manifest: Pod): Promise<TestPod> {
    const first = `head -c ${FILE_BYTES} /dev/zero >/tmp/file; httpd -p 8080 -h /tmp`;
    const [pod, server] = await Promise.all([node.run(manifest), node.run(pods.idle({ name: "server", first }))]);
    await eventually("the pod has received more than it sent", async () => {
      const address = present((await server.status()).podIP, "the server's address");
      const host = address.includes(":") ? `[${address}]` : address;
      await pod.sh(`timeout 10 wget -Y off -q -O /dev/null http://${host}:8080/file || true`);
      const { rxBytes, txBytes } = await inside(pod, "eth0")();
      expect(rxBytes - txBytes, "the difference in bytes").to.be.above(FILE_BYTES / 2);
    });
    return pod;
  }

  const inside = (pod: TestPod, name: string) => async (): Promise<Traffic> =>
    trafficIn(await pod.sh("cat /proc/net/dev"), name);

  it("counts the bytes that a pod sent and received on eth0", async () => {
    const pod = await runWithTraffic(pods.idle());

    await expectTraffic(inside(pod, "eth0"), async () => {
      const { network } = await pod.stats();
      expect(network?.name, "the default interface").to.equal("eth0");
      return network;
    });
  });

  requiring({ access: "host" }).it("lists a pod's interface that is not named eth0, with its bytes", async () => {
    const pod = await runWithTraffic(pods.idle({ container: MAY_RENAME }));
    await pod.sh("ip link set eth0 down; ip link set eth0 name net7; ip link set net7 up");

    await expectTraffic(inside(pod, "net7"), async () =>
      (await pod.stats()).network?.interfaces?.find(({ name }) => name === "net7"),
    );
  });

  requiring({ access: "exclusive" }).it("counts the bytes of the node's own interface", async () => {
    const truth = async (): Promise<Traffic> => trafficIn(await node.sh("cat /proc/net/dev"), "eth0");

    await expectTraffic(truth, async () => (await node.summary()).node.network);
  });
});
