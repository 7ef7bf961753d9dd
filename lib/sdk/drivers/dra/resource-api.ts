// The objects of resource.k8s.io, in the newest version that the cluster serves.
import { InputError } from "../../../base/errors.js";
import type { KubeApi } from "../../../kube/api.js";

const GROUP = "/apis/resource.k8s.io";
const VERSIONS = ["v1", "v1beta2", "v1beta1"];

export interface AllocatedClaim {
  metadata: { uid: string };
  status?: {
    allocation?: { devices: { results: { request: string; driver: string; pool: string; device: string }[] } };
  };
}

export class ResourceApi {
  /** Where its collections are. */
  readonly root: string;
  private readonly isFlat: boolean;

  private constructor(version: string) {
    this.root = `${GROUP}/${version}`;
    this.isFlat = version === "v1beta1";
  }

  static async of(api: KubeApi): Promise<ResourceApi> {
    const served = (await api.find<{ versions: { version: string }[] }>(GROUP))?.versions ?? [];
    const version = VERSIONS.find((known) => served.some((each) => each.version === known));
    if (version) return new ResourceApi(version);
    throw new InputError(
      `the cluster serves none of the versions ${VERSIONS.join(", ")} of resource.k8s.io, which a DRA driver needs`,
      "Use Kubernetes 1.34 or later, or from 1.32 declare `clusterGates: { DynamicResourceAllocation: true }`.",
    );
  }

  slice(name: string, driver: string, nodeName: string, devices: string[]): object {
    const pool = { name: nodeName, generation: 1, resourceSliceCount: 1 };
    const listed = devices.map((device) => ({ name: device, ...(this.isFlat && { basic: {} }) }));
    return { metadata: { name }, spec: { driver, nodeName, pool, devices: listed } };
  }

  /** The spec of a claim that asks for one device of a class in each request. */
  claimSpec(classes: [request: string, deviceClassName: string][]): object {
    const requests = classes.map(([name, deviceClassName]) =>
      this.isFlat ? { name, deviceClassName } : { name, exactly: { deviceClassName } },
    );
    return { devices: { requests } };
  }
}
