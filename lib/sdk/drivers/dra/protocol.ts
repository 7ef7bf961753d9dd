import type { Plugin } from "../driver.js";
import type { Service } from "../grpc/services.js";
import type { Asked } from "../record.js";

/** By the names under which a driver registers them. The kubelet picks the newest that it knows. */
export const DRA_SERVICES: Record<string, Service> = Object.fromEntries([
  ...["v1", "v1beta1"].map((version): [string, Service] => [
    `${version}.DRAPlugin`,
    { file: "dra.proto", name: "dra.Plugin", calledAs: `k8s.io.kubelet.pkg.apis.dra.${version}.DRAPlugin` },
  ]),
  ...["v1", "v1alpha1"].map((version): [string, Service] => [
    `${version}.DRAResourceHealth`,
    { file: "dra.proto", name: "dra.Health", calledAs: `${version}.DRAResourceHealth` },
  ]),
]);

export interface ClaimName {
  namespace: string;
  name: string;
  uid: string;
}

/** A request to a DRA driver. */
export interface DraRequest {
  claims?: ClaimName[];
}

const STEPS: Partial<Record<string, Asked["step"]>> = {
  NodePrepareResources: "prepare",
  NodeUnprepareResources: "unprepare",
};

export const DRA: Plugin<DraRequest> = {
  kind: "DRA",
  type: "DRAPlugin",
  options: [],
  scriptOptions: ["devices", "refusal"],
  methods: [...Object.keys(STEPS), "NodeWatchResources"],
  read({ method, request: { claims = [] }, answer }) {
    const step = STEPS[method];
    const results = (answer as { claims?: Partial<Record<string, { error?: string }>> } | undefined)?.claims;
    const isRefused = (uid: string): boolean => results !== undefined && (!results[uid] || !!results[uid].error);
    if (!step) return [];
    return claims.map(({ namespace, name, uid }) => ({
      step,
      resource: `${namespace}/${name}`,
      isRefused: isRefused(uid),
    }));
  },
};
