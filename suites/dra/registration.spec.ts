import { check, DraDriver, eventually, expect, requiring, useNode } from "nodeproof";
import { DISRUPTIVE, expectNotRegistered, remove } from "../support/drivers.js";
import { untilWarning } from "../support/starts.js";
import { claimsIn, DRA, NOT_PREPARED, PREPARE, UNPREPARE } from "./support.js";

describe("DRA", () => {
  const node = useNode(DRA);

  async function slicesOf({ name }: DraDriver): Promise<number> {
    type Group = { preferredVersion: { groupVersion: string } };
    const { groupVersion } = (await node.api.get<Group>("/apis/resource.k8s.io")).preferredVersion;
    return (await node.api.list(`/apis/${groupVersion}/resourceslices?fieldSelector=spec.driver%3D${name}`)).length;
  }

  it("works with a driver that has only the service v1beta1", async () => {
    const driver = await new DraDriver(node, { versions: ["v1beta1.DRAPlugin"] }).start();
    await remove(await node.run(driver.pod({ widget: await driver.claim() })));

    expect([claimsIn(driver, PREPARE).length, claimsIn(driver, UNPREPARE).length]).to.deep.equal([1, 1]);
  });

  // Earlier kubelets take such a driver for one of v1alpha4, whose drivers named no service.
  requiring({ versions: ">=1.34" }).it(
    "refuses a driver that has no service that it knows, and tells it why",
    async () => {
      await expectNotRegistered(await new DraDriver(node, { versions: ["v0.DRAPlugin"] }).serve(), /v0\.DRAPlugin/);
    },
  );

  it("starts a pod that came before its driver, once that is there", async () => {
    const driver = await new DraDriver(node).install();
    const pod = await node.submit(driver.pod({ widget: await driver.claim() }));
    await untilWarning(pod, NOT_PREPARED, new RegExp(driver.name));

    await driver.start();
    await pod.untilRunning();
  });

  it("lets a pod be deleted whose driver never came", async () => {
    const driver = await new DraDriver(node).install();
    const pod = await node.submit(driver.pod({ widget: await driver.claim() }));
    await pod.untilEvent(NOT_PREPARED);
    await pod.delete();

    await eventually("the pod is gone", async () =>
      check("whether the pod is there", (await node.api.find(pod.path)) !== undefined, (it) => it.to.equal(false)),
    );
  });

  it("deletes the ResourceSlices of a driver that has gone, and of no other", async () => {
    const [gone, staying] = await Promise.all([new DraDriver(node).start(), new DraDriver(node).start()]);
    expect(await slicesOf(gone), "its slices before").to.equal(1);
    await gone.stop();

    await eventually("its slices are gone", async () => expect(await slicesOf(gone)).to.equal(0));
    expect(await slicesOf(staying), "the slices of the other").to.equal(1);
  });

  requiring(DISRUPTIVE).it(
    "deletes at its start the ResourceSlices of a driver that went while it was down",
    async () => {
      const driver = await new DraDriver(node).start();
      await node.kubelet.stop();
      await driver.stop();
      expect(await slicesOf(driver), "its slices before").to.equal(1);
      await node.kubelet.start();

      await eventually("its slices are gone", async () => expect(await slicesOf(driver)).to.equal(0));
    },
  );

  it("reaches a driver again that died and came back without registering anew", async () => {
    const driver = await new DraDriver(node).start();
    const pod = await node.run(driver.pod({ widget: await driver.claim() }));
    await driver.stop({ staysRegistered: true });
    await driver.serve();

    await remove(pod);
    await driver.untilUndone();
    expect(driver.calls.of("GetInfo"), "its registrations").to.have.lengthOf(1);
  });

  requiring({ versions: ">=1.33" }).it(
    "goes on with a driver's new instance when the old one leaves, as in a rolling update",
    async () => {
      const old = await new DraDriver(node).start();
      const pod = await node.run(old.pod({ widget: await old.claim() }));
      const next = await new DraDriver(node, { name: old.name }).serve();
      await next.untilRegistered();
      await old.stop();

      await remove(pod);
      expect([claimsIn(old, UNPREPARE).length, claimsIn(next, UNPREPARE).length]).to.deep.equal([0, 1]);
    },
  );
});
