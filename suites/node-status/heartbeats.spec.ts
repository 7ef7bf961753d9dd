import { check, eventually, expect, present, requiring, useNode, type NodeObject } from "nodeproof";
import { SMOKE } from "../support/labels.js";
import { leaseOf, leasePath, untilRenewed, type Lease } from "../support/lease.js";
import { gapsBetween, secondsOf } from "../support/units.js";

function readyOf({ status }: NodeObject): { status?: string; message?: string; lastHeartbeatTime?: string } {
  return status?.conditions?.find(({ type }) => type === "Ready") ?? {};
}

function content({ status }: NodeObject): string {
  return JSON.stringify(status, (key, value: unknown) => (key === "lastHeartbeatTime" ? undefined : value));
}

function sinceLastNews(states: NodeObject[]): NodeObject[] {
  const contents = states.map(content);
  return states.slice(contents.findLastIndex((each) => each !== contents.at(-1)) + 1);
}

/** The times of the reports that changed nothing but the heartbeat. */
function idleReports(states: NodeObject[]): number[] {
  const heartbeat = (state: NodeObject): number => secondsOf(readyOf(state).lastHeartbeatTime);
  return states
    .filter((state, index) => {
      const before = states[index - 1];
      return before && content(before) === content(state) && heartbeat(before) !== heartbeat(state);
    })
    .map(heartbeat);
}

describe("NodeStatus", () => {
  const node = useNode();

  requiring({ ...SMOKE, access: "pods" }).it("has a lease that the node holds and owns", async () => {
    // A kubelet that has just registered its Node makes the lease at its next attempt.
    await eventually("the lease exists", async () => present(await node.api.find(leasePath(node)), "the lease"));
    const [{ metadata, spec }, own] = [await leaseOf(node), await node.object()];
    const { nodeLeaseDurationSeconds } = await node.configz();

    expect(spec).to.include({ holderIdentity: node.name, leaseDurationSeconds: nodeLeaseDurationSeconds });
    expect(metadata.ownerReferences?.map(({ kind, name, uid }) => [kind, name, uid])).to.deep.equal([
      ["Node", node.name, own.metadata?.uid],
    ]);
  });

  async function checkRenewals(leaseSeconds: number, renewals: number): Promise<void> {
    const quarter = leaseSeconds / 4;
    // A slow API server lengthens a gap, and nothing shortens one. The first may span a restart of the kubelet.
    const [, ...gaps] = await untilRenewed(node, renewals);

    check("seconds between renewals", Math.min(...gaps), (it) => it.to.be.within(0.95 * quarter, 1.2 * quarter));
  }

  requiring({ access: "pods" }).it("renews its lease four times in the lease's duration", async () => {
    await checkRenewals(present((await leaseOf(node)).spec.leaseDurationSeconds, "the lease's duration"), 3);
  });

  requiring({ kubelet: { nodeLeaseDurationSeconds: 12 } }).it(
    "renews its lease at a quarter of nodeLeaseDurationSeconds",
    () => checkRenewals(12, 4),
  );

  it("creates its lease again when that is deleted", async () => {
    const before = await leaseOf(node);
    await node.api.delete(leasePath(node));

    await eventually("there is a new lease", async () => {
      const { metadata, spec } = present(await node.api.find<Lease>(leasePath(node)), "the lease");
      expect(metadata.uid).to.not.equal(before.metadata.uid);
      expect(spec.holderIdentity).to.equal(node.name);
    });
  });

  requiring({ kubelet: { nodeStatusUpdateFrequency: "4s", nodeStatusReportFrequency: "1h" } }).it(
    "renews the lease without writing a status that has not changed",
    async () => {
      // By then a new kubelet has made its first report.
      await untilRenewed(node, 1);
      const history = await node.history();
      await untilRenewed(node, 2);

      expect(idleReports(history.states()), "the reports with no news").to.deep.equal([]);
    },
  );

  requiring({ kubelet: { nodeStatusUpdateFrequency: "4s", nodeStatusReportFrequency: "6s" } }).it(
    "writes a status that has not changed at nodeStatusReportFrequency",
    async () => {
      const history = await node.history();

      // The first report of a new kubelet may look idle, and the one after any news may come at a random time.
      const [before = NaN, last = NaN] = await eventually("it has reported three times with no news", () => {
        const times = idleReports(sinceLastNews(history.states()));
        expect(times).to.have.lengthOf.at.least(3);
        return times.slice(-2);
      });

      // A report that is due after 6 s goes out with the next update.
      check("seconds between reports", last - before, (it) => it.to.be.within(6, 6 + 4 + 1));
    },
  );

  requiring({ kubelet: { nodeStatusUpdateFrequency: "5s", nodeStatusReportFrequency: "1s" } }).it(
    "computes its status at nodeStatusUpdateFrequency, and reports no more often",
    async () => {
      const history = await node.history();

      const times = await eventually("it has reported four times with no news", () => {
        const idle = idleReports(sinceLastNews(history.states()));
        expect(idle).to.have.lengthOf.at.least(4);
        return idle.slice(-3);
      });

      // It is 10 s by default, and the times are in whole seconds.
      const gaps = gapsBetween(times);
      check("the fewest seconds between reports", Math.min(...gaps), (it) => it.to.be.within(4, 9));
    },
  );

  requiring({ labels: ["Disruptive"] }).it("stays Ready through restarts of the kubelet", async () => {
    const history = await node.history();
    for (let restart = 0; restart < 5; restart++) await node.kubelet.restart();
    // A restart has ended once the node is Ready, which may still be the word of the kubelet before it.
    await untilRenewed(node, 1);
    const lapses = history
      .states()
      .map(readyOf)
      // Any other update of the Node repeats the last report.
      .filter(({ status, message }, index, all) => status !== "True" && message !== all[index - 1]?.message);
    for (const { message } of lapses) node.note(`The node was not Ready: ${message}`);

    // These have a cause of their own: the kubelet reports before it has first listed the containers.
    const early = lapses.filter(({ message }) => message === "PLEG is not healthy: pleg has yet to be successful");
    check("the reports of NotReady", lapses.length - early.length, (it) => it.to.equal(0));
    check("the reports of NotReady before the first relist", early.length, (it) => it.to.equal(0));
  });

  requiring({ labels: ["Disruptive"] }).it(
    "is NotReady while the runtime is down, and goes on renewing its lease",
    async () => {
      await node.runtime.stop();
      const isDown = async (): Promise<void> => {
        const ready = await node.condition("Ready");
        expect(ready).to.include({ status: "False", reason: "KubeletNotReady" });
        expect(ready.message).to.include("container runtime is down");
      };
      await eventually("the node says that the runtime is down", isDown, { within: 90 });
      await untilRenewed(node, 1);
      await node.runtime.start();

      await eventually("the node is Ready", async () =>
        expect((await node.condition("Ready")).status).to.equal("True"),
      );
    },
  );
});
