import { check, DraDriver, eventually, expect, requiring, useNode, type Labels } from "nodeproof";
import { idleContainer } from "../support/container-kinds.js";
import { DISRUPTIVE, remove } from "../support/drivers.js";
import { DRA, listedClaims, PREPARE, UNPREPARE } from "./support.js";

describe("DRA", () => {
  const node = useNode(DRA);

  requiring({ labels: ["Disruptive", "KubeletPodResourcesDynamicResources"] }).it(
    "lists a container's claims in the pod resources API, also after a restart of the kubelet",
    async () => {
      const driver = await new DraDriver(node, { devices: 1 }).start();
      const claim = await driver.claim();
      const manifest = driver.pod({ widget: claim });
      manifest.spec?.containers.push(idleContainer("other", ""));
      const pod = await node.run(manifest);
      const uid = driver.calls.of(PREPARE)[0]?.request.claims?.[0]?.uid;
      const cdiDevices = [{ name: `${driver.name}/widget=widget-0-${uid}` }];
      const devices = [{ driver: driver.name, pool: node.name, device: "widget-0", cdiDevices }];
      const wanted = { main: [{ name: claim.resourceClaimName, namespace: node.namespace, devices }], other: [] };
      expect(await listedClaims(node, pod)).to.deep.equal(wanted);

      await node.kubelet.restart();
      await eventually("the pod is listed as before", async () =>
        expect(await listedClaims(node, pod)).to.deep.equal(wanted),
      );
    },
  );

  it("counts each call to a driver by its method and its code", async () => {
    const driver = await new DraDriver(node).start();
    driver.calls.inject({ method: PREPARE, fail: "NotFound", times: 1 });
    await remove(await node.run(driver.pod({ widget: await driver.claim() })));

    const samples = (await node.metrics()).samples("dra_grpc_operations_duration_seconds_count", {
      driver_name: driver.name,
    });
    const counts = samples.map(
      ({ labels, value }) => `${labels.method_name?.split("/").at(-1)} ${labels.grpc_status_code} ${value}`,
    );
    expect(counts).to.have.members([`${PREPARE} NotFound 1`, `${PREPARE} OK 1`, `${UNPREPARE} OK 1`]);
  });

  it("tells in its metrics whether the preparation of a pod has failed", async () => {
    const driver = await new DraDriver(node).start();
    const manifest = driver.pod({ widget: await driver.claim() });
    const before = await node.metrics();
    driver.calls.inject({ method: PREPARE, fail: "Internal", times: 2 });
    await node.run(manifest);
    const after = await node.metrics();

    const increaseOf = (labels: Labels): number => {
      const series = [
        "dra_operations_duration_seconds_count",
        { operation_name: "PrepareResources", ...labels },
      ] as const;
      return after.total(...series) - before.total(...series);
    };
    expect(increaseOf({}), "all preparations").to.be.at.least(3);
    check("the preparations that count as no error", increaseOf({ is_error: "false" }), (it) => it.to.equal(1));
  });

  describe("the gauge of claims in use", () => {
    useNode({ versions: ">=1.34" });
    const inUse = async ({ name }: DraDriver): Promise<number> =>
      (await node.metrics()).total("dra_resource_claims_in_use", { driver_name: name });

    it("counts the claims of a running pod, and not those of a deleted one", async () => {
      const driver = await new DraDriver(node).start();
      const pod = await node.run(driver.pod({ a: await driver.claim(), b: await driver.claim() }));
      expect(await inUse(driver), "those of the running pod").to.equal(2);

      await remove(pod);
      expect(await inUse(driver), "those of the deleted pod").to.equal(0);
    });

    requiring(DISRUPTIVE).it("still counts a running pod's claim after a restart of the kubelet", async () => {
      const driver = await new DraDriver(node).start();
      const pod = await node.run(driver.pod({ widget: await driver.claim() }));
      expect(await inUse(driver), "before the restart").to.equal(1);
      await node.kubelet.restart();
      await driver.untilRegistered(2);
      await pod.resync();

      check("the claims in use after the restart", await inUse(driver), (it) => it.to.equal(1));
    });
  });
});
