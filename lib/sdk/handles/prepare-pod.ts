import type { Container, Pod, PodSpec } from "../../kube/objects.js";
import { isScratchFolder } from "../../kubelet/scratch-folders.js";
import type { Access } from "../../model/access.js";
import { POD_MARKS } from "../../model/left-alone.js";
import { NOBODY, WORKLOAD_IMAGE, type Workload } from "../../model/workload.js";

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
function restricted(spec: PodSpec, runAsUser: number = NOBODY): PodSpec {
  const contexts = [spec, ...spec.containers, ...(spec.initContainers ?? [])].map(
    ({ securityContext }) => securityContext,
  );
  const runAsNonRoot = contexts.some((context) => context?.runAsUser === 0) ? undefined : true;
  const user = { runAsUser, runAsGroup: NOBODY, runAsNonRoot };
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

/** SELinux keeps an ordinary container from a folder that has the host's label. Without SELinux the type is ignored. */
function fitForScratch(spec: PodSpec): PodSpec {
  if (!spec.volumes?.some(({ hostPath }) => isScratchFolder(hostPath?.path ?? ""))) return spec;
  return { ...spec, securityContext: { seLinuxOptions: { type: "spc_t" }, ...spec.securityContext } };
}

function leftAlone({ labels, annotations, ...metadata }: Pod["metadata"] = {}): Pod["metadata"] {
  return {
    ...metadata,
    labels: { ...POD_MARKS.labels, ...labels },
    annotations: { ...POD_MARKS.annotations, ...annotations },
  };
}

export function isRestricted(access: Access, { restricted = access === "pods" }: SubmitOptions = {}): boolean {
  return restricted;
}

/** A manifest as it is submitted: bound to the node and, unless the node is the spec's own, fit for any cluster. */
export function preparePod(manifest: Pod, { node, access, workload }: PodPlacement, options: SubmitOptions = {}): Pod {
  let spec = { nodeName: node, ...manifest.spec } as PodSpec;
  if (access === "exclusive" || !spec.containers) return { ...manifest, spec };
  spec = { tolerations: [{ operator: "Exists" }], activeDeadlineSeconds: LIFE_SECONDS, ...spec };
  spec = isRestricted(access, options) ? restricted(spec, workload?.user) : fitForScratch(spec);
  // Only an existing cluster has a workload of its own.
  if (!workload) return { ...manifest, spec };
  return { ...manifest, metadata: leftAlone(manifest.metadata), spec: withWorkload(spec, workload) };
}
