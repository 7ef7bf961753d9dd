import {
  check,
  DraDriver,
  eventually,
  relayApiServer,
  useNode,
  type ApiRelay,
  type Pod,
  type TestPod,
} from "nodeproof";
import { DRA } from "./support.js";

/**
 * The health of a pod's devices in the kubelet's last write of its containers. An API server without the gate drops
 * that field, so the writes tell what the pod would not.
 */
function writtenHealth({ calls }: ApiRelay, pod: TestPod): string {
  const writes = calls.of("patch pods/status", ({ request }) => request.name === pod.name);
  const [main] = writes.map(({ request }) => (request.body as Pod).status?.containerStatuses).findLast(Boolean) ?? [];
  const claims = (main?.allocatedResourcesStatus ?? []).map(
    ({ name, resources = [] }) => `${name} ${resources.map(({ health }) => health).join()}`,
  );
  return claims.join("; ") || "none";
}

describe("DRA", () => {
  const node = useNode(DRA);
  useNode({
    versions: ">=1.34",
    labels: ["ResourceHealthStatus"],
    byVersion: [{ versions: "<1.36", kubelet: { featureGates: { ResourceHealthStatus: true } } }],
  });

  const untilHealth = (relay: ApiRelay, pod: TestPod, wanted: string): Promise<void> =>
    eventually(
      `the kubelet reports ${wanted}`,
      () => check("the reported health", writtenHealth(relay, pod), (it) => it.to.equal(wanted)),
      { within: 20 },
    );

  it("reports a device's health as its driver tells it, and as unknown while the driver is away", async () => {
    const relay = await relayApiServer(node);
    const driver = await new DraDriver(node).start();
    const claim = await driver.claim();
    const name = claim.resourceClaimName;
    const pod = await node.run(driver.pod({ [name]: claim }));

    for (const health of ["Unhealthy", "Healthy"] as const) {
      driver.reportHealth(health);
      await untilHealth(relay, pod, `claim:${name} ${health}`);
    }
    await driver.stop();
    await untilHealth(relay, pod, `claim:${name} Unknown`);
    await driver.start();
    await untilHealth(relay, pod, `claim:${name} Healthy`);
  });

  it("reports the health of a device whose claim comes from a template", async () => {
    const relay = await relayApiServer(node);
    const driver = await new DraDriver(node).start();
    const pod = await node.run(driver.pod({ widget: await driver.template() }));
    driver.reportHealth("Unhealthy");

    await untilHealth(relay, pod, "claim:widget Unhealthy");
  });
});
