import { check, checkEach, CsiDriver, eventually, expect, pods, useNode, type CsiRequest } from "nodeproof";
import { DISRUPTIVE, remove, requestsOf } from "../support/drivers.js";
import { untilWarning } from "../support/starts.js";
import { CSI, podWith, PUBLISH, STAGE, UNPUBLISH, UNSTAGE } from "./support.js";

/** After these the driver may have done the work, or may still be at it. */
const UNCERTAIN = ["Canceled", "DeadlineExceeded", "Unavailable", "ResourceExhausted", "Aborted"];
const FINAL = ["Internal", "InvalidArgument"];

describe("CSI", () => {
  const node = useNode(CSI);

  for (const [method, undoing] of [
    [STAGE, UNSTAGE],
    [PUBLISH, UNPUBLISH],
  ] as const) {
    it(`calls ${undoing} after an uncertain error of ${method}, and not after a final one`, async () => {
      const driver = await new CsiDriver(node).start();
      const codes = [...FINAL, ...UNCERTAIN];
      const claims = await Promise.all(codes.map((volumeHandle) => driver.claim({ csi: { volumeHandle } })));
      const faults = codes.map((code) =>
        driver.calls.inject({
          method,
          when: ({ volumeId }: CsiRequest) => volumeId === code,
          message: "the disk is away",
          ...(FINAL.includes(code) ? { fail: code } : { loseAnswer: code }),
        }),
      );
      const pod = await node.submit(
        pods.idle({ volumes: Object.fromEntries(claims.map((claim, at) => [`v${at}`, claim])) }),
      );
      for (const fault of faults) await fault.untilMet(2);
      await untilWarning(pod, "FailedMount", /the disk is away/);

      await remove(pod);
      await driver.untilUndone();
      const undone = requestsOf(driver, undoing).map(({ volumeId }) => volumeId);
      checkEach(codes, (code) =>
        check(`whether it is undone after ${code}`, undone.includes(code), (it) =>
          it.to.equal(UNCERTAIN.includes(code)),
        ),
      );
    });
  }

  it("unstages a volume whose driver went away while it was staging it", async () => {
    const driver = await new CsiDriver(node).start();
    const lost = driver.calls.inject({ method: STAGE, loseAnswer: "Unavailable" });
    const away = driver.calls.inject({ when: () => lost.calls.length > 0, fail: "Unavailable" });
    const pod = await node.submit(podWith(await driver.claim()));
    await away.untilMet(2);
    await remove(pod);
    away.lift();

    await driver.untilUndone();
  });

  it("stages a volume again for a new pod, if it cannot know whether it was unstaged", async () => {
    const driver = await new CsiDriver(node).start();
    const claim = await driver.claim();
    const lost = driver.calls.inject({ method: UNSTAGE, loseAnswer: "DeadlineExceeded" });
    const first = await node.run(podWith(claim));
    await first.sh("echo kept >/data/file");
    await remove(first);
    await lost.untilMet();

    const second = await node.run(podWith(claim));
    expect(requestsOf(driver, STAGE), "the calls to stage it").to.have.lengthOf(2);
    expect(await second.sh("cat /data/file")).to.equal("kept");
  });

  it("keeps a deleted pod, and leaves its volume staged, for as long as it cannot unpublish that", async () => {
    const driver = await new CsiDriver(node).start();
    const pod = await node.run(podWith(await driver.claim()));
    const failing = driver.calls.inject({ method: UNPUBLISH, fail: "Internal" });
    await pod.delete();
    await failing.untilMet(4);

    expect(await node.api.find(pod.path), "the pod").to.be.an("object");
    expect(requestsOf(driver, UNSTAGE), "the calls to unstage it").to.deep.equal([]);
    failing.lift();
    await pod.untilGone();
    await driver.untilUndone();
  });

  it("goes on with other volumes while the driver is slow with one, and does not repeat the open call", async () => {
    const driver = await new CsiDriver(node).start();
    const [slow, quick] = await Promise.all([driver.claim(), driver.claim()]);
    const delayed = driver.calls.inject({ method: STAGE, delay: 100, times: 1 });
    const waiting = await node.submit(podWith(slow));
    const { request } = await delayed.untilMet();
    await node.run(podWith(quick));

    expect(requestsOf(driver, STAGE).filter(({ volumeId }) => volumeId === request.volumeId)).to.have.lengthOf(1);
    delayed.lift();
    await waiting.untilRunning();
  });

  describe("across a restart of the kubelet", () => {
    useNode(DISRUPTIVE);

    it("undoes everything for a pod that was removed by force meanwhile", async () => {
      const driver = await new CsiDriver(node).start();
      const pod = await node.run(pods.idle({ volumes: { claim: await driver.claim(), inline: driver.inline() } }));
      await node.kubelet.stop();
      await pod.delete(0);
      await node.kubelet.start();

      await driver.untilRegistered(2);
      await driver.untilUndone();
    });

    for (const method of [STAGE, PUBLISH]) {
      it(`still undoes a volume in use, although ${method} now fails with a final error`, async () => {
        const driver = await new CsiDriver(node).start();
        const pod = await node.run(podWith(await driver.claim()));
        const failing = driver.calls.inject({ method, fail: "Internal" });
        await node.kubelet.restart();
        await failing.untilMet(2);
        expect(await pod.sh("echo usable >/data/file; cat /data/file")).to.equal("usable");

        await pod.delete();
        await driver.calls.untilAnswered(UNPUBLISH);
        await driver.untilUndone();
      });
    }

    it("unpublishes a volume whose NodePublishVolume was open, for a pod that was deleted meanwhile", async () => {
      const driver = await new CsiDriver(node).start();
      const held = driver.calls.inject({ method: PUBLISH, hold: "answer" });
      const pod = await node.submit(podWith(await driver.claim()));
      const call = await held.untilMet();
      await node.kubelet.stop();
      await eventually("the call has ended with its kubelet", () => expect(call.outcome).to.equal("abandoned"));
      await pod.delete();
      held.lift();
      await node.kubelet.start();

      await pod.untilGone();
      await driver.untilUndone();
    });
  });
});
