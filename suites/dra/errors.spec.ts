import { check, DraDriver, expect, useNode } from "nodeproof";
import { remove } from "../support/drivers.js";
import { untilWarning } from "../support/starts.js";
import { claimsIn, DRA, listedClaims, NOT_PREPARED, PREPARE, UNPREPARE } from "./support.js";

describe("DRA", () => {
  const node = useNode(DRA);

  it("holds a pod back while its driver refuses one of its claims, and tells why", async () => {
    const jammed = new Set<string>();
    const refusal = ({ name }: { name: string }): string | undefined =>
      jammed.has(name) ? "the widget is jammed" : undefined;
    const driver = await new DraDriver(node, { refusal }).start();
    const [good, bad] = [await driver.claim(), await driver.claim()];
    jammed.add(bad.resourceClaimName);
    const pod = await node.submit(driver.pod({ good, bad }));
    await untilWarning(pod, NOT_PREPARED, new RegExp(`${bad.resourceClaimName}.*the widget is jammed`));
    await driver.calls.untilAnswered(PREPARE, 2);
    expect((await pod.containerStatus()).state, "its container").to.have.property("waiting");

    jammed.clear();
    await pod.untilRunning();
  });

  /** The kubelet asks the drivers in any order. With this, the first that it asks succeeds and the second fails. */
  async function twoDrivers(times?: number): Promise<[DraDriver, DraDriver]> {
    const drivers = await Promise.all([new DraDriver(node).start(), new DraDriver(node).start()]);
    let calls = 0;
    const isSecond = (): boolean => ++calls % 2 === 0 && calls <= 2 * (times ?? Infinity);
    for (const driver of drivers) driver.calls.inject({ method: PREPARE, when: isSecond, fail: "Internal" });
    return drivers;
  }

  it("has one driver unprepare its claim, when a pod is deleted that the other has failed", async () => {
    const [one, other] = await twoDrivers();
    const pod = await node.submit(one.pod({ one: await one.claim(), other: await other.claim() }));
    await pod.untilEvent(NOT_PREPARED);
    expect([one, other].flatMap(({ calls }) => calls.of(PREPARE, ({ outcome }) => outcome === "OK"))).not.to.be.empty;

    await remove(pod);
    await Promise.all([one.untilUndone(), other.untilUndone()]);
  });

  it("gives a container each device once, although one driver has prepared it twice because the other failed", async () => {
    const [one, other] = await twoDrivers(1);
    const pod = await node.run(one.pod({ one: await one.claim(), other: await other.claim() }));
    await pod.untilEvent(NOT_PREPARED);

    const { main = [] } = await listedClaims(node, pod);
    check("the devices of the container", main.flatMap(({ devices }) => devices).length, (it) => it.to.equal(2));
  });

  it("keeps a deleted pod while its driver refuses to unprepare a claim, and asks again", async () => {
    let isStuck = true;
    const refusal = (_claim: object, method: string): string | undefined =>
      isStuck && method === UNPREPARE ? "the widget is stuck" : undefined;
    const driver = await new DraDriver(node, { refusal }).start();
    const pod = await node.run(driver.pod({ widget: await driver.claim() }));
    await pod.delete();
    await driver.calls.untilAnswered(UNPREPARE, 2);
    expect((await pod.status()).phase, "its phase").to.equal("Running");

    isStuck = false;
    await pod.untilGone();
    await driver.untilUndone();
  });

  it("goes on with other pods while the driver is slow with one", async () => {
    const driver = await new DraDriver(node).start();
    const template = await driver.template();
    const held = driver.calls.inject({ method: PREPARE, hold: "request", times: 1 });
    const waiting = await node.submit(driver.pod({ template }));
    const call = await held.untilMet();
    await node.run(driver.pod({ template }));

    expect(call.outcome, "the outcome of the slow call").to.equal(undefined);
    held.lift();
    await waiting.untilRunning();
  });

  it("does not prepare a claim for a pod that it is not reserved for", async () => {
    const driver = await new DraDriver(node).start();
    const claim = await driver.claim();
    const pod = await node.submit(driver.pod({ claim }, { spec: { nodeName: node.name } }));

    await untilWarning(pod, NOT_PREPARED, new RegExp(claim.resourceClaimName));
    await remove(pod);
    expect(claimsIn(driver, PREPARE)).to.deep.equal([]);
  });
});
