import type { Container, Pod, PodSpec } from "../../kube/objects.js";
import type { Access } from "../../model/access.js";
import { WORKLOAD_IMAGE, type Workload } from "../../model/workload.js";

const NOBODY = 65534;
/** The pods of a run that was killed end by themselves. */
const LIFE_SECONDS = 3600;

/** The options of `node.run`, `node.submit` and `node.prepare`. */
export interface SubmitOptions {
  /** False leaves the security context of a `pods` spec's pod as it is written. */
  restricted?: boolean;
}

export interface PodPlacement {
  node: string;
  access: Access;
  workload?: Workload;
}

function mapContainers(spec: PodSpec, change: (container: Container) => Container): PodSpec {
  return { ...spec, containers: spec.containers.map(change), initContainers: spec.initContainers?.map(change) };
}

/** Fills in what the `restricted` level of Pod Security asks for, where the manifest is silent. */
function restricted(spec: PodSpec): PodSpec {
  const contexts = [spec, ...spec.containers, ...(spec.initContainers ?? [])].map(
    ({ securityContext }) => securityContext,
  );
  const runAsNonRoot = contexts.some((context) => context?.runAsUser === 0) ? undefined : true;
  const user = { runAsUser: NOBODY, runAsGroup: NOBODY, runAsNonRoot };
  return mapContainers(
    { ...spec, securityContext: { ...user, seccompProfile: { type: "RuntimeDefault" }, ...spec.securityContext } },
    ({ securityContext, ...container }) => ({
      ...container,
      securityContext: {
        allowPrivilegeEscalation: securityContext?.privileged ? undefined : false,
        ...securityContext,
        capabilities: { drop: ["ALL"], ...securityContext?.capabilities },
      },
    }),
  );
}

function withWorkload(spec: PodSpec, { image, pullPolicy, pullSecret }: Workload): PodSpec {
  const imagePullSecrets = pullSecret
    ? [...(spec.imagePullSecrets ?? []), { name: pullSecret }]
    : spec.imagePullSecrets;
  return mapContainers({ ...spec, imagePullSecrets }, (container) =>
    container.image === WORKLOAD_IMAGE ? { ...container, image, imagePullPolicy: pullPolicy } : container,
  );
}

/** A manifest as it is submitted: bound to the node and, unless the node is the spec's own, fit for any cluster. */
export function preparePod(manifest: Pod, { node, access, workload }: PodPlacement, options: SubmitOptions = {}): Pod {
  let spec = { nodeName: node, ...manifest.spec } as PodSpec;
  if (access === "exclusive" || !spec.containers) return { ...manifest, spec };
  spec = { tolerations: [{ operator: "Exists" }], activeDeadlineSeconds: LIFE_SECONDS, ...spec };
  if (workload) spec = withWorkload(spec, workload);
  return { ...manifest, spec: (options.restricted ?? access === "pods") ? restricted(spec) : spec };
}
