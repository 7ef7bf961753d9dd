import { mergePatch, type PlainObject } from "../../../base/objects.js";
import { DETACH_LOOP_DEVICES } from "../../../kubelet/driver-leftovers.js";
import type { TestNode } from "../../handles/test-node.js";
import { bindVolume } from "../../workloads/local-volume.js";
import { uniqueName } from "../../workloads/manifests.js";
import { Driver, type DriverOptions } from "../driver.js";
import type { Handler } from "../grpc/server.js";
import type { Service } from "../grpc/services.js";
import { runTethered } from "../program.js";
import { CAPABILITIES, CSI, CSI_NODE, type CsiCapability, type CsiRequest } from "./protocol.js";
import { storageHandlers } from "./storage.js";

/** The options of a `CsiDriver`. The last two are for nodeproof's own driver. */
export interface CsiOptions extends DriverOptions {
  /** Fields of its CSIDriver object. By default it needs no attachment, and has persistent and inline volumes. */
  spec?: PlainObject;
  /** By default, `STAGE_UNSTAGE_VOLUME`. */
  capabilities?: CsiCapability[];
  /** By method, what does a call's work and gives its answer, in place of the driver. fixtures/grpc/csi.proto has the fields. */
  answers?: Record<string, (request: CsiRequest) => object | void | Promise<object | void>>;
}

/** A CSI node plugin that the kubelet uses: nodeproof's own, whose volumes are folders on the node, or yours behind a relay. */
export class CsiDriver extends Driver<CsiRequest> {
  private readonly options: CsiOptions;
  private readonly storage: Record<string, Handler>;

  constructor(node: TestNode, options: CsiOptions = {}) {
    super(node, CSI, options);
    this.options = options;
    this.storage = storageHandlers(node, this.folder);
    const absent = options.capabilities?.find((capability) => !CAPABILITIES.includes(capability));
    if (absent)
      throw new TypeError(`a CSI driver has no capability "${absent}": name one of ${CAPABILITIES.join(", ")}`);
    const unknown = Object.keys(options.answers ?? {}).find((method) => !CSI.methods.includes(method));
    if (unknown) throw new TypeError(`a CSI driver has no method "${unknown}": name one of ${CSI.methods.join(", ")}`);
  }

  /** The source of an inline volume, with any further fields of `csi`, such as `volumeAttributes`. */
  inline(fields: PlainObject = {}): { csi: { driver: string } } {
    return { csi: { driver: this.name, ...fields } };
  }

  /**
   * Creates a PersistentVolume, with any further fields of its spec, and a claim that is bound to it. Both have one name,
   * which by default is also the volume's id. It gives the source of a pod's volume.
   */
  async claim(spec: PlainObject = {}): Promise<{ persistentVolumeClaim: { claimName: string } }> {
    const name = uniqueName("volume");
    const whole = mergePatch({ csi: { driver: this.name, volumeHandle: name } }, spec);
    this.record.claims[`${this.node.namespace}/${name}`] = (whole.csi as { volumeHandle: string }).volumeHandle;
    if (whole.volumeMode === "Block") {
      // An interrupted run removes the node without any clean-up of its specs.
      await runTethered(this.node, `read -r line; ${DETACH_LOOP_DEVICES}`);
      this.deferWindDown();
    }
    await bindVolume(this.node, name, whole);
    return { persistentVolumeClaim: { claimName: name } };
  }

  protected versions(): string[] {
    return ["1.0.0"];
  }

  protected services(): [Service, Record<string, Handler>][] {
    const { capabilities = ["STAGE_UNSTAGE_VOLUME"], answers } = this.options;
    const handlers = {
      ...this.storage,
      NodeGetInfo: () => ({ nodeId: this.node.name }),
      NodeGetCapabilities: () => ({ capabilities: capabilities.map((type) => ({ rpc: { type } })) }),
      NodeGetVolumeStats: () => ({ usage: [{ unit: "BYTES" }] }),
      NodeExpandVolume: ({ capacity }: CsiRequest) => ({ capacityBytes: capacity?.requiredBytes }),
      ...answers,
    };
    return [[CSI_NODE, handlers]];
  }

  protected async createObjects(): Promise<void> {
    await this.node.create("/apis/storage.k8s.io/v1/csidrivers", {
      metadata: { name: this.name },
      spec: { attachRequired: false, volumeLifecycleModes: ["Persistent", "Ephemeral"], ...this.options.spec },
    });
  }
}
