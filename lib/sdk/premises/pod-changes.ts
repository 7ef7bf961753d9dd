// What admission did to a pod: the difference between the one that was sent and the one that was created.
import { isPlainObject, type PlainObject } from "../../base/objects.js";
import { containersIn } from "../../kube/statuses.js";
import type { Pod } from "../../kube/objects.js";
import { parseQuantity } from "../../parse/quantity.js";

export interface PodChange {
  /** Whose field it is. Without one, it is a field of the pod's spec. */
  container?: string;
  /** Such as ["resources", "limits", "cpu"], or ["containers", NAME] for a container that was injected. */
  path: string[];
  sent: unknown;
  created: unknown;
}

/** The lists whose entries are told apart by a field, and not by their order. */
const KEYS: Record<string, string> = {
  containers: "name",
  initContainers: "name",
  volumes: "name",
  env: "name",
  volumeMounts: "mountPath",
};
/** Below any other field, what the API server adds is its own default, such as a probe's `timeoutSeconds`. */
const HAS_NO_DEFAULTS = /^(|resources(\..*)?|securityContext(\..*)?|nodeSelector|dnsConfig|lifecycle)$/;
const DEFAULTED: Set<string> = new Set([
  ...["dnsPolicy", "enableServiceLinks", "restartPolicy", "schedulerName", "terminationGracePeriodSeconds"],
  ...["serviceAccount", "serviceAccountName", "priority", "preemptionPolicy"],
  ...["imagePullPolicy", "resizePolicy", "terminationMessagePath", "terminationMessagePolicy"],
]);
/** Every cluster adds to these. */
const UNCOMPARED: Set<string> = new Set(["tolerations", "imagePullSecrets"]);
const QUANTITY = /^(resources|overhead)\.|\.(divisor|sizeLimit)$/;
const TOKEN = /^volumes\.(kube-api-access|default-token)-|^volumeMounts\.\/var\/run\/secrets\/kubernetes\.io\//;

function isUnset(value: unknown): boolean {
  if (typeof value === "object" && value !== null) return Object.values(value).every(isUnset);
  return value === undefined || value === null || value === "";
}

function isSame(path: string[], sent: unknown, created: unknown): boolean {
  // The server leaves out a false and a 0 unless they differ from no value.
  if (isUnset(created)) return isUnset(sent) || sent === 0 || (sent === false && path[0] !== "hostUsers");
  if (sent === created) return true;
  const areScalars = [sent, created].every((value) => ["string", "number"].includes(typeof value));
  return areScalars && QUANTITY.test(path.join(".")) && parseQuantity(String(sent)) === parseQuantity(String(created));
}

function byKey(list: unknown, key: string): PlainObject {
  const entries = Array.isArray(list) ? list.filter(isPlainObject) : [];
  return Object.fromEntries(entries.map((entry) => [String(entry[key]), entry]));
}

function inFields(path: string[], sent: PlainObject, created: PlainObject, seesAdditions: boolean): PodChange[] {
  return Object.keys({ ...sent, ...created }).flatMap((key) => {
    const isDefault = isUnset(sent[key]) && (!seesAdditions || (path.length === 0 && DEFAULTED.has(key)));
    return isDefault || UNCOMPARED.has(key) ? [] : differences([...path, key], sent[key], created[key]);
  });
}

function differences(path: string[], sent: unknown, created: unknown): PodChange[] {
  const [field = "", name] = path;
  if (isSame(path, sent, created)) return [];
  if (path.length === 1 && Object.hasOwn(KEYS, field))
    return inFields(path, byKey(sent, KEYS[field]!), byKey(created, KEYS[field]!), true);
  if (/^(initC|c)ontainers$/.test(field) && isPlainObject(sent) && isPlainObject(created))
    return differences([], sent, created).map((change) => ({ ...change, container: name }));
  const seesAdditions = HAS_NO_DEFAULTS.test(path.join("."));
  if (isPlainObject(created) && (isPlainObject(sent) || (seesAdditions && isUnset(sent))))
    return inFields(path, isPlainObject(sent) ? sent : {}, created, seesAdditions);
  if (Array.isArray(sent) && Array.isArray(created) && sent.length === created.length)
    return sent.flatMap((item, index) => differences([...path, String(index)], item, created[index]));
  return [{ path, sent, created }];
}

/** The API server's own additions that follow from what was sent. */
function isImplied({ container, path, sent }: PodChange, pod: Pod): boolean {
  const [field, kind, resource = ""] = path;
  if (!isUnset(sent)) return false;
  if (field !== "resources") return pod.spec?.automountServiceAccountToken !== false && TOKEN.test(path.join("."));
  if (container === undefined) return pod.spec?.resources !== undefined;
  const { resources } = containersIn(pod).find(({ name }) => name === container) ?? {};
  return kind === "requests" && resources?.limits?.[resource] !== undefined;
}

export function changesBetween(sent: Pod, created: Pod): PodChange[] {
  if (!sent.spec || !created.spec) return [];
  return differences([], sent.spec, created.spec).filter((change) => !isImplied(change, sent));
}

export function isAddition({ sent }: PodChange): boolean {
  return isUnset(sent);
}

/** The name of the container that the change injects, if it is that. */
export function injectedBy(change: PodChange): string | undefined {
  const [field = "", name] = change.path;
  return /^(initC|c)ontainers$/.test(field) && isAddition(change) ? name : undefined;
}

/** Such as "set resources.limits.cpu to 200m". It names no container, so that many specs have the same words. */
export function describeChange(change: PodChange): string {
  const { path, sent, created } = change;
  const field = path.join(".");
  if (injectedBy(change)) return `injected the container ${injectedBy(change)}`;
  if (isUnset(created)) return `removed ${field}`;
  // A variable's value may be a secret.
  if (typeof created === "object" || path[0] === "env") return `${isAddition(change) ? "added" : "changed"} ${field}`;
  const [before, after] = [sent, created].map((value) => (typeof value === "string" ? value : JSON.stringify(value)));
  return isAddition(change) ? `set ${field} to ${after}` : `changed ${field} from ${before} to ${after}`;
}
