import {
  journaled,
  journaledPod,
  sidecar,
  useNode,
  type Container,
  type Pod,
  type PodSpec,
  type Requirements,
} from "nodeproof";

export const POLICIES = ["Always", "OnFailure", "Never"] as const;

export const SIDECARS: Requirements = { versions: ">=1.29", labels: ["SidecarContainers"] };

/** An image that no node has. The containers of these suites never pull. */
export const MISSING_IMAGE = "nodeproof.test/missing:1";

/** A container that exits with 0 at once. */
export function finishing(name: string): Container {
  return journaled(name, { runs: [{ exit: 0 }] });
}

/** A kind of container that can have probes and hooks. */
export interface Kind {
  isSidecar: boolean;
  /** A pod in which these containers are of the kind. They come after the spec's init containers, and before its others. */
  pod: (containers: Container[], spec?: Partial<PodSpec>) => Pod;
}

const APP: Kind = {
  isSidecar: false,
  pod: (containers, spec) => journaledPod({ ...spec, containers: [...containers, ...(spec?.containers ?? [])] }),
};

const SIDECAR: Kind = {
  isSidecar: true,
  pod: (containers, spec) =>
    journaledPod({
      ...spec,
      initContainers: [...(spec?.initContainers ?? []), ...containers.map((each) => sidecar(each))],
    }),
};

/** Declares specs once for app containers and once for sidecars. */
export function forEachKind(declare: (kind: Kind) => void): void {
  describe("for an app container,", () => declare(APP));
  describe("for a sidecar,", () => {
    useNode(SIDECARS);
    declare(SIDECAR);
  });
}
