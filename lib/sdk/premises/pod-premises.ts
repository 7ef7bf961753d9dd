import { containersIn } from "../../kube/statuses.js";
import type { Pod } from "../../kube/objects.js";
import { UnmetPremise } from "../declare/failures.js";
import { changesBetween, isAddition, type PodChange } from "./pod-changes.js";

/** The fields by which a pod gets a container that its spec did not give it. */
export const OTHER_CONTAINERS: string[] = ["containers", "initContainers"];

/** With one of these added, a pod no longer does what any spec has made it for. */
const DECISIVE: string[] = [
  ...["command", "args", "workingDir", "lifecycle", "startupProbe", "livenessProbe", "readinessProbe"],
  ...["readinessGates", "readOnlyRootFilesystem", "runtimeClassName"],
  ...["hostNetwork", "hostPID", "hostIPC", "hostUsers", "shareProcessNamespace"],
];
/** The builders of `pods` give these a value in every pod, so a value shows no interest of the spec's. */
const INCIDENTAL: string[] = [
  "image",
  "imagePullPolicy",
  "dnsPolicy",
  "automountServiceAccountToken",
  "enableServiceLinks",
];
/** The fields of a pod's spec that each field of its status depends on, of those that admission commonly adds to. */
const SHOWN_IN_STATUS: Map<string | symbol, string[]> = new Map([
  ["qosClass", ["resources", ...OTHER_CONTAINERS]],
  ["containerStatuses", ["containers"]],
  ["initContainerStatuses", ["initContainers"]],
]);

export interface Submission {
  /** As the spec wrote it. */
  manifest: Pod;
  /** With what nodeproof filled in. */
  sent: Pod;
  /** Whether the manifest's security context was kept as it is, which mostly means that the pod is to run as root. */
  isUnrestricted: boolean;
}

export interface ChangedPod {
  created: Pod;
  changes: PodChange[];
}

function concerns({ path }: PodChange, fields: string[]): boolean {
  return path.some((field) => fields.includes(field));
}

/** Whether the downward API shows the pod its resources. */
function showsResources(pod: Pod): boolean {
  const { volumes = [] } = pod.spec ?? {};
  const sources = volumes.flatMap(({ projected, downwardAPI }) => projected?.sources ?? [{ downwardAPI }]);
  const files = sources.flatMap(({ downwardAPI }) => downwardAPI?.items ?? []);
  const variables = containersIn(pod).flatMap(({ env = [] }) => env.map(({ valueFrom }) => valueFrom));
  return [...files, ...variables].some((source) => source?.resourceFieldRef);
}

/**
 * What the cluster has done to the pods of one spec, and which of that the spec relies on. A spec relies on what it
 * has set, on what it declares, and on what the kit reads for it. It ends as soon as it relies on a change.
 */
export class PodPremises {
  /** The fields that the spec's `assumes.pod` names. */
  declared: string[] = [];
  readonly changed: Map<string, ChangedPod> = new Map();
  readonly refusals: { error: unknown; sent: Pod }[] = [];
  /** It stays known, since a spec may catch the error. */
  broken: ChangedPod | undefined;

  onCreated({ manifest, sent, isUnrestricted }: Submission, created: Pod): void {
    const changes = changesBetween(sent, created);
    if (changes.length === 0) return;
    const uid = created.metadata?.uid ?? "";
    this.changed.set(uid, { created, changes });
    const keyOf = ({ container, path }: PodChange): string => JSON.stringify([container, path]);
    const overruled = changesBetween(manifest, created).filter(
      (change) => !isAddition(change) && !concerns(change, INCIDENTAL),
    );
    const keys = new Set(overruled.map(keyOf));
    const fields = [
      ...DECISIVE,
      ...this.declared,
      ...(isUnrestricted ? ["securityContext"] : []),
      ...(showsResources(manifest) ? ["resources"] : []),
    ];
    this.assertNone(uid, (change) => keys.has(keyOf(change)) || concerns(change, fields));
  }

  /** Throws if the cluster has changed one of these fields of the pod, or of the one container that is named. */
  relyOn(uid: string, fields: string[], container?: string): void {
    const isMeant = (change: PodChange): boolean => !container || (change.container ?? container) === container;
    this.assertNone(uid, (change) => concerns(change, fields) && isMeant(change));
  }

  /** The status of a pod, in which to read a field is to rely on what it follows from. */
  statusOf({ metadata, status = {} }: Pod): NonNullable<Pod["status"]> {
    const uid = metadata?.uid ?? "";
    if (!this.changed.has(uid)) return status;
    return new Proxy(status, {
      get: (target, field): unknown => {
        this.relyOn(uid, SHOWN_IN_STATUS.get(field) ?? []);
        return Reflect.get(target, field);
      },
    });
  }

  private assertNone(uid: string, isReliedOn: (change: PodChange) => boolean): void {
    const pod = this.changed.get(uid);
    const changes = pod?.changes.filter(isReliedOn) ?? [];
    if (!pod || changes.length === 0) return;
    this.broken ??= { ...pod, changes };
    throw new UnmetPremise("the cluster has changed a pod in what the spec relies on", "cluster");
  }
}
