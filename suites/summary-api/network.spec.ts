import { expect, pods, present, requiring, useNode, type InterfaceStats, type TestPod } from "nodeproof";
import { untilMeasured } from "./readings.js";

const SENT_BYTES = 4000;
const MAY_RENAME = { securityContext: { capabilities: { add: ["NET_ADMIN"] } } };

type Traffic = Required<Pick<InterfaceStats, "rxBytes" | "txBytes">>;

function trafficIn(netDev: string, name: string): Traffic {
  const line = netDev.split("\n").find((each) => each.trim().startsWith(`${name}:`));
  const counters = present(line, `${name} in /proc/net/dev`).split(":")[1]?.trim().split(/\s+/) ?? [];
  return { rxBytes: Number(counters[0]), txBytes: Number(counters[8]) };
}

describe("SummaryAPI", () => {
  const node = useNode({ estimate: 7 });

  /** The Summary's counters must come to lie between two readings of the kernel's. */
  async function expectTraffic(
    truth: () => Promise<Traffic>,
    reported: () => Promise<InterfaceStats | undefined>,
  ): Promise<void> {
    const before = await truth();
    await untilMeasured("the Summary has the traffic", async () => {
      const [stats, after] = [await reported(), await truth()];
      expect(stats?.rxBytes, "rxBytes").to.be.within(before.rxBytes, after.rxBytes);
      expect(stats?.txBytes, "txBytes").to.be.within(before.txBytes, after.txBytes);
    });
  }

  /** Only the requests are large, so that a swap of the two directions shows. */
  function sendToNode(pod: TestPod): Promise<void> {
    return untilMeasured("the pod has sent more than it received", async () => {
      const hostIP = present((await pod.status()).hostIP, "the node's address");
      await pod.sh(`head -c ${SENT_BYTES} /dev/zero | timeout 5 nc -w 1 ${hostIP} 10250 >/dev/null || true`);
      const { rxBytes, txBytes } = await inside(pod, "eth0")();
      expect(txBytes - rxBytes, "the difference in bytes").to.be.above(2 * SENT_BYTES);
    });
  }

  const inside = (pod: TestPod, name: string) => async (): Promise<Traffic> =>
    trafficIn(await pod.sh("cat /proc/net/dev"), name);

  it("counts the bytes that a pod sent and received on eth0", async () => {
    const pod = await node.run(pods.idle());
    await sendToNode(pod);

    await expectTraffic(inside(pod, "eth0"), async () => {
      const { network } = await pod.stats();
      expect(network?.name, "the default interface").to.equal("eth0");
      return network;
    });
  });

  it("lists a pod's interface that is not named eth0, with its bytes", async () => {
    const pod = await node.run(pods.idle({ container: MAY_RENAME }));
    await sendToNode(pod);
    await pod.sh("ip link set eth0 down; ip link set eth0 name net7; ip link set net7 up");

    await expectTraffic(inside(pod, "net7"), async () =>
      (await pod.stats()).network?.interfaces?.find(({ name }) => name === "net7"),
    );
  });

  requiring({ estimate: 3 }).it("counts the bytes of the node's own interface", async () => {
    const truth = async (): Promise<Traffic> => trafficIn(await node.sh("cat /proc/net/dev"), "eth0");

    await expectTraffic(truth, async () => (await node.summary()).node.network);
  });
});
