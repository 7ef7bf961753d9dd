import { DraDriver, driverSpecs, endContainer, expect, requiring, restartContainer, useNode } from "nodeproof";
import { DISRUPTIVE, remove, requestsOf } from "../support/drivers.js";
import { SMOKE } from "../support/labels.js";
import { claimsIn, DRA, PREPARE, UNPREPARE } from "./support.js";

describe("DRA", () => {
  const node = useNode(DRA);

  driverSpecs(async () => {
    const driver = await new DraDriver(node).start();
    return { driver, manifest: driver.pod({ widget: await driver.claim() }) };
  });

  requiring(SMOKE).it(
    "prepares the claim that a pod gets from a template, and unprepares it when the pod ends",
    async () => {
      const driver = await new DraDriver(node).start();
      const pod = await node.run(driver.pod({ widget: await driver.template() }));
      const name = (await pod.status()).resourceClaimStatuses?.[0]?.resourceClaimName;
      const [claim] = requestsOf(driver, PREPARE)[0]?.claims ?? [];
      expect(claim).to.include({ name, namespace: node.namespace });

      await endContainer(pod);
      await pod.untilPhase("Succeeded");
      // The control plane gives the devices of a pod that has ended to others.
      expect(requestsOf(driver, UNPREPARE), "the calls by then").to.deep.equal([{ claims: [claim] }]);
    },
  );

  it("asks each driver once, for just those claims of a pod that have its devices", async () => {
    const [one, other] = await Promise.all([new DraDriver(node).start(), new DraDriver(node).start()]);
    const claims = {
      a: await one.claim(),
      b: await other.claim(),
      both: await one.claim({ first: one, second: other }),
    };
    await remove(await node.run(one.pod(claims)));

    const besideBoth = (own: typeof claims.a): string[][] => [
      [own.resourceClaimName, claims.both.resourceClaimName].toSorted(),
    ];
    for (const method of [PREPARE, UNPREPARE]) {
      expect(claimsIn(one, method), method).to.deep.equal(besideBoth(claims.a));
      expect(claimsIn(other, method), method).to.deep.equal(besideBoth(claims.b));
    }
  });

  it("prepares a claim of the pod that no container names", async () => {
    const driver = await new DraDriver(node).start();
    const claim = await driver.claim();
    await node.run(driver.pod({ network: claim }, { container: { resources: {} } }));

    expect(claimsIn(driver, PREPARE)).to.deep.equal([[claim.resourceClaimName]]);
  });

  requiring(DISRUPTIVE).it(
    "keeps a claim prepared through a container's restart, and prepares it again after a lost sandbox",
    async () => {
      const driver = await new DraDriver(node).start();
      const pod = await node.run(driver.pod({ widget: await driver.claim() }, { spec: { restartPolicy: "Always" } }));
      await restartContainer(pod);
      expect(claimsIn(driver, PREPARE), "the calls after the restart").to.have.lengthOf(1);

      await pod.loseSandbox();
      await pod.untilContainerRunning("main", 2);
      expect(claimsIn(driver, PREPARE), "the calls after the loss").to.have.lengthOf(2);
      expect(claimsIn(driver, UNPREPARE), "the calls to unprepare it").to.deep.equal([]);
    },
  );

  requiring({ labels: ["Disruptive", "Slow"] }).it(
    "unprepares the claim of a pod that was removed by force while the kubelet was down",
    async () => {
      const driver = await new DraDriver(node).start();
      const pod = await node.run(driver.pod({ widget: await driver.claim() }));
      await node.kubelet.stop();
      await pod.delete(0);
      await node.kubelet.start();

      await driver.untilUndone();
    },
  );
});
