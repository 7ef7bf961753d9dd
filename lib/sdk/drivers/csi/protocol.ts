import type { Call } from "../calls.js";
import type { Plugin } from "../driver.js";
import type { Service } from "../grpc/services.js";
import type { Asked } from "../record.js";

export const CSI_NODE: Service = { file: "csi.proto", name: "csi.v1.Node" };

export const CAPABILITIES = [
  "STAGE_UNSTAGE_VOLUME",
  "GET_VOLUME_STATS",
  "EXPAND_VOLUME",
  "VOLUME_CONDITION",
  "SINGLE_NODE_MULTI_WRITER",
  "VOLUME_MOUNT_GROUP",
] as const;
export type CsiCapability = (typeof CAPABILITIES)[number];

/** A request to a CSI driver. Each method has some of these fields. */
export interface CsiRequest {
  volumeId?: string;
  stagingPath?: string;
  targetPath?: string;
  /** Of NodeGetVolumeStats and NodeExpandVolume. */
  volumePath?: string;
  readOnly?: boolean;
  capability?: {
    block: object | null;
    mount: { fsType: string; flags: string[]; group: string } | null;
    access: { mode: string } | null;
  } | null;
  volumeContext?: Record<string, string>;
  publishContext?: Record<string, string>;
  secrets?: Record<string, string>;
  capacity?: { requiredBytes: number } | null;
}

const STEPS: Partial<Record<string, Asked["step"]>> = {
  NodeStageVolume: "stage",
  NodeUnstageVolume: "unstage",
  NodePublishVolume: "publish",
  NodeUnpublishVolume: "unpublish",
};

export const CSI: Plugin<CsiRequest> = {
  kind: "CSI",
  type: "CSIPlugin",
  options: ["spec"],
  scriptOptions: ["capabilities", "answers"],
  methods: [...Object.keys(STEPS), "NodeGetInfo", "NodeGetCapabilities", "NodeGetVolumeStats", "NodeExpandVolume"],
  read({ method, request: { volumeId = "", targetPath } }) {
    const step = STEPS[method];
    return step ? [{ step, resource: volumeId, target: targetPath }] : [];
  },
  stages({ answer }: Call<CsiRequest>) {
    const { capabilities = [] } = (answer ?? {}) as { capabilities?: { rpc: { type: string } | null }[] };
    return capabilities.some(({ rpc }) => rpc?.type === "STAGE_UNSTAGE_VOLUME");
  },
};
