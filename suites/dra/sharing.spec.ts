import { check, DraDriver, eventually, expect, requiring, useNode } from "nodeproof";
import { DISRUPTIVE, remove } from "../support/drivers.js";
import { STARTED, startOf, untilWarning } from "../support/starts.js";
import { claimsIn, DRA, NOT_PREPARED, PREPARE, UNPREPARE } from "./support.js";

describe("DRA", () => {
  describe("with a shared claim", () => {
    const node = useNode(DRA);

    it("prepares it once, and unprepares it after its last pod", async () => {
      const driver = await new DraDriver(node).start();
      const manifest = driver.pod({ shared: await driver.claim() });
      const [first, second] = [await node.run(manifest), await node.run(manifest)];
      await remove(first);
      expect(claimsIn(driver, UNPREPARE), "the calls while a pod is left").to.deep.equal([]);

      await remove(second);
      expect([claimsIn(driver, PREPARE).length, claimsIn(driver, UNPREPARE).length]).to.deep.equal([1, 1]);
    });

    requiring(DISRUPTIVE).it("knows all of its pods after a restart of the kubelet", async () => {
      const driver = await new DraDriver(node).start();
      const manifest = driver.pod({ shared: await driver.claim() });
      const [first, second] = [await node.run(manifest), await node.run(manifest)];
      await node.kubelet.restart();
      await driver.untilRegistered(2);
      await remove(first);
      expect(claimsIn(driver, UNPREPARE), "the calls while a pod is left").to.deep.equal([]);

      await remove(second);
      await driver.untilUndone();
    });

    it("prepares the other claims of a pod that joins it", async () => {
      const driver = await new DraDriver(node).start();
      const [shared, own] = [await driver.claim(), await driver.claim()];
      await node.run(driver.pod({ shared }));
      const outcome = await startOf(await node.submit(driver.pod({ shared, own })), "main", /claim/i);

      check("the start of the pod that joins", outcome.split(":")[0], (it) => it.to.equal(STARTED));
      expect(claimsIn(driver, PREPARE).flat()).to.deep.equal([shared.resourceClaimName, own.resourceClaimName]);
    });

    it("leaves it prepared when a pod is deleted that never got to use it", async () => {
      const [driver, absent] = await Promise.all([new DraDriver(node).start(), new DraDriver(node).install()]);
      const shared = await driver.claim();
      await node.run(driver.pod({ shared }));
      const stuck = await node.submit(driver.pod({ shared, other: await absent.claim() }));
      await untilWarning(stuck, NOT_PREPARED, new RegExp(absent.name));
      await stuck.delete();
      await absent.start();
      await stuck.untilGone();

      check("the calls to unprepare it", claimsIn(driver, UNPREPARE).length, (it) => it.to.equal(0));
    });

    it("prepares it anew for a pod that comes while it is being unprepared", async () => {
      const driver = await new DraDriver(node).start();
      const manifest = driver.pod({ shared: await driver.claim() });
      const leaving = await node.run(manifest);
      const held = driver.calls.inject({ method: UNPREPARE, hold: "request" });
      await leaving.delete();
      await held.untilMet();
      const coming = await node.submit(manifest);
      await eventually("the kubelet has started the new pod or has put it off", async () =>
        expect((await coming.events()).map(({ reason }) => reason)).to.include.oneOf(["Started", NOT_PREPARED]),
      );
      held.lift();
      await Promise.all([leaving.untilGone(), coming.untilRunning()]);

      const last = driver.calls.all.findLast(({ method }) => [PREPARE, UNPREPARE].includes(method));
      check("the last call for the claim", last?.method, (it) => it.to.equal(PREPARE));
    });
  });
});
