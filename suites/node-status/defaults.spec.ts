import { check, checkEach, expect, requiring, useNode } from "nodeproof";
import { holdImages } from "../support/held-images.js";
import { CONFORMANCE } from "../support/labels.js";

/** From the reference of KubeletConfiguration, besides those that the suite KubeletConfig checks. */
const DEFAULTS: Record<string, unknown> = {
  fileCheckFrequency: "20s",
  httpCheckFrequency: "20s",
  port: 10250,
  healthzPort: 10248,
  healthzBindAddress: "127.0.0.1",
  registryBurst: 10,
  enableDebuggingHandlers: true,
  streamingConnectionIdleTimeout: "4h0m0s",
  imageMinimumGCAge: "2m0s",
  imageGCHighThresholdPercent: 85,
  imageGCLowThresholdPercent: 80,
  cgroupsPerQOS: true,
  cpuManagerReconcilePeriod: "10s",
  topologyManagerPolicy: "none",
  runtimeRequestTimeout: "2m0s",
  hairpinMode: "promiscuous-bridge",
  maxOpenFiles: 1_000_000,
  contentType: "application/vnd.kubernetes.protobuf",
  enableControllerAttachDetach: true,
  makeIPTablesUtilChains: true,
  configMapAndSecretChangeDetectionStrategy: "Watch",
  enforceNodeAllocatable: ["pods"],
};

const HARD_THRESHOLDS = {
  "memory.available": "100Mi",
  "nodefs.available": "10%",
  "nodefs.inodesFree": "5%",
  "imagefs.available": "15%",
  "imagefs.inodesFree": "5%",
};

describe("NodeStatus", () => {
  describe("/configz", () => {
    const node = useNode();

    const unset = (fields: object): Record<string, null> =>
      Object.fromEntries(Object.keys(fields).map((field) => [field, null]));

    /** On a host whose disk is nearly full, the default thresholds would cost the node its images. */
    async function configzWith(kubelet: Record<string, unknown>): Promise<Record<string, unknown>> {
      await (await holdImages(node)).reconfigure(kubelet);
      return node.configz();
    }

    function checkThresholds(seen: unknown, wanted: Record<string, string>): void {
      const thresholds = seen as Record<string, string | undefined>;
      expect(thresholds).to.include({ "memory.available": wanted["memory.available"] });
      checkEach(Object.entries(wanted), ([signal, value]) =>
        check(`the threshold for ${signal}`, thresholds[signal], (it) => it.to.equal(value)),
      );
    }

    it("shows the documented defaults, the hard eviction thresholds among them", async () => {
      const config = await configzWith({ ...unset(DEFAULTS), evictionHard: null });

      checkEach(Object.entries(DEFAULTS), ([field, value]) =>
        check(field, config[field], (it) => it.to.deep.equal(value)),
      );
      checkThresholds(config.evictionHard, HARD_THRESHOLDS);
    });

    const ONE_THRESHOLD = { ...unset(HARD_THRESHOLDS), "memory.available": "7Mi" };

    requiring({ kubelet: { evictionHard: ONE_THRESHOLD }, ...CONFORMANCE }).it(
      "shows a threshold that was set, and no default beside it",
      async () => {
        expect((await node.configz()).evictionHard).to.deep.equal({ "memory.available": "7Mi" });
      },
    );

    requiring({ versions: ">=1.33" }).it(
      "shows the default thresholds too with mergeDefaultEvictionSettings",
      async () => {
        const config = await configzWith({ evictionHard: ONE_THRESHOLD, mergeDefaultEvictionSettings: true });

        checkThresholds(config.evictionHard, { ...HARD_THRESHOLDS, "memory.available": "7Mi" });
      },
    );
  });
});
