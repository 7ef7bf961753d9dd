import { askedFields } from "../../kubelet/settings.js";
import { hasCsiVolume, nodePlanOf, outageOf, type Outage, type PodPlan, type Step } from "../../model/scenario.js";
import { compareConfig } from "../../parse/config-compare.js";
import { isFailure } from "../declare/failures.js";
import { CsiDriver } from "../drivers/csi/driver.js";
import { DevicePlugin } from "../drivers/device-plugin.js";
import { DraDriver } from "../drivers/dra/driver.js";
import { ResourceApi } from "../drivers/dra/resource-api.js";
import type { TestNode } from "../handles/test-node.js";
import { relayApiServer, type ApiRelay } from "../relays/api-server.js";
import { relayRuntime, type RuntimeRelay } from "../relays/runtime.js";
import { claimLocalVolume } from "../workloads/local-volume.js";
import { uniqueName } from "../workloads/manifests.js";
import { settingsOf } from "./policies.js";

/** More than the pods of any scenario can hold. */
const DEVICES = 32;

/** The kubelet's settings, the relays and the drivers that a scenario needs, and no others. */
export class Surroundings {
  readonly node: TestNode;
  api: ApiRelay | undefined;
  runtime: RuntimeRelay | undefined;
  csi: CsiDriver | undefined;
  dra: DraDriver | undefined;
  private plugin: DevicePlugin | undefined;
  private claims = 0;

  private constructor(node: TestNode) {
    this.node = node;
  }

  static async of(node: TestNode, steps: Step[]): Promise<Surroundings> {
    const it = new Surroundings(node);
    const plans = steps.flatMap((step) => (step.do === "create" ? step.plan : []));
    const meets = (...outages: Outage[]): boolean => steps.some((step) => outages.includes(outageOf(step)!));
    const settings = settingsOf(nodePlanOf(steps));
    // `explore` has the lane start the kubelet with them, which saves a restart.
    if (compareConfig(askedFields(settings), await node.configz()).some(({ matches }) => !matches))
      await node.kubelet.reconfigure(settings);
    if (meets("the kubelet is cut off")) it.api = await relayApiServer(node);
    if (meets("the runtime fails its calls", "the runtime loses its answers")) it.runtime = await relayRuntime(node);
    if (plans.some(hasCsiVolume)) it.csi = await new CsiDriver(node).start();
    if (plans.some(({ resourceClaim }) => resourceClaim))
      it.dra = await new DraDriver(node, { devices: DEVICES }).start();
    if (plans.some(({ device }) => device)) {
      const devices = Array.from({ length: DEVICES }, (_, index) => ({ id: `widget-${index}` }));
      it.plugin = await new DevicePlugin(node, devices, { isWatched: true }).start();
    }
    return it;
  }

  /** Without the device plugin, which the kubelet never asks again: it rejects the pod. */
  get drivers(): (CsiDriver | DraDriver)[] {
    return [this.csi, this.dra].filter((driver) => driver !== undefined);
  }

  /** Makes what a pod's volume needs, unless that is a ConfigMap or a Secret, and gives its name. */
  async sourceOf({ volume }: PodPlan): Promise<string> {
    if (volume === "claim") return claimLocalVolume(this.node);
    if (volume === "CSI claim") return (await this.csi!.claim()).persistentVolumeClaim.claimName;
    return volume === "CSI inline" ? this.csi!.name : uniqueName("source");
  }

  /** It is allocated here, because the scheduler would keep from the kubelet a pod that the node has no room for. */
  async allocatedClaim(): Promise<string> {
    const { api, namespace, name: pool } = this.node;
    const { resourceClaimName } = await this.dra!.claim();
    const result = { request: "widget", driver: this.dra!.name, pool, device: `widget-${this.claims++}` };
    const path = `${(await ResourceApi.of(api)).root}/namespaces/${namespace}/resourceclaims/${resourceClaimName}`;
    await api.patch(`${path}/status`, { status: { allocation: { devices: { results: [result] } } } });
    return resourceClaimName;
  }

  /** After a reboot, which has ended what served their sockets. */
  async serveAgain(): Promise<void> {
    for (const driver of [...this.drivers, ...(this.plugin ? [this.plugin] : [])]) {
      await driver.stop();
      await driver.serve();
    }
  }

  /** Gives the kubelet its time to undo what the drivers did. What it leaves is for the invariants to name. */
  async rest(): Promise<void> {
    const rested = this.drivers.map((driver) => driver.untilUndone());
    await Promise.all(rested.map((it) => it.catch((error: Error) => isFailure(error) || Promise.reject(error))));
  }
}
