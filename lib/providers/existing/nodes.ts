import { HostError, InputError } from "../../base/errors.js";
import { redact } from "../../base/redact.js";
import { ApiError, FORBIDDEN, UNAUTHORIZED, withoutRequest } from "../../kube/api-error.js";
import { KubeApi, withQuery } from "../../kube/api.js";
import { Connection } from "../../kube/connection.js";
import { SignInError } from "../../kube/credential.js";
import type { NodeObject } from "../../kube/objects.js";
import type { ClusterIdentity } from "../../model/results.js";
import { KubernetesVersion } from "../../model/version.js";
import { roomOf } from "./room.js";
import type { ExistingOptions, ExistingTarget } from "./target.js";
import { virtualKindOf } from "./virtual.js";

const BAD_REQUEST = 400;
/** The taints with which the Cluster Autoscaler and Karpenter announce a node's removal. */
const LEAVING = [
  "ToBeDeletedByClusterAutoscaler",
  "DeletionCandidateOfClusterAutoscaler",
  "karpenter.sh/disrupted",
  "karpenter.sh/disruption",
];
const NAME = /^[a-z\d][a-z\d.-]*$/;

/** What nodeproof keeps of a Node, of which a cluster may have thousands. */
export interface ListedNode extends Omit<ExistingTarget, "version" | "free"> {
  version: KubernetesVersion | undefined;
  os: string;
  /** Such as "control-plane", and empty for a node with no role. */
  role: string;
  instanceType: string;
  /** Its IP addresses and host names. */
  addresses: string[];
  /** Why it is not Ready, if it is not. */
  notReady?: string;
  pressure?: string;
  /** What it belongs to, if it stands for no kubelet of its own. */
  virtual?: string;
  /** How much its owner has set it aside: about to be removed, cordoned, or of the control plane. */
  reserved: number;
  isTainted: boolean;
}

export interface Visit {
  api: KubeApi;
  /** Such as "https://10.0.0.1:6443 (context staging)". */
  where: string;
  /** What the kubeconfig says of the cluster and the user. */
  named: () => ClusterIdentity;
}

export async function connect({ kubeconfig }: ExistingOptions, signal: AbortSignal): Promise<Visit> {
  const connection = await Connection.open(kubeconfig);
  const shown = (url: string): string =>
    Object.assign(new URL(url), { username: "", password: "" }).href.replace(/\/$/, "");
  const { proxyUrl } = connection.config.getCurrentCluster()!;
  const through = proxyUrl ? `, through the proxy ${shown(proxyUrl)}` : "";
  const where = `${shown(connection.server)} (context ${connection.config.getCurrentContext()}${through})`;
  const { config } = connection;
  const named = (): ClusterIdentity => ({
    name: config.clusterName,
    server: shown(connection.server),
    context: config.getCurrentContext(),
    user: config.claimedUser,
  });
  return { api: new KubeApi(connection, signal), where, named };
}

/** One line for an error of the first request, which is the one that meets a wrong address or an expired token. */
export function firstContactError({ where }: Visit, error: unknown): unknown {
  if (!(error instanceof ApiError) || error instanceof SignInError) return error;
  const said = redact(withoutRequest(error)).replace(/\s+/g, " ").slice(0, 400);
  if (error.status === UNAUTHORIZED)
    return new HostError(`${where} does not accept the credentials, which may have expired: sign in again (${said})`);
  if (error.status === FORBIDDEN)
    return new HostError(`${where} forbids it: ${said}`, "docs/existing-clusters.md gives the least ClusterRole.");
  if (error.status === undefined) return new HostError(`${where} cannot be reached: ${said}`);
  return new HostError(`${where} answers ${error.status}: ${said}`);
}

/** As kubectl shows them, with the control plane's two names as one. */
function rolesIn(labels: Record<string, string>): string[] {
  const roles = Object.entries(labels).flatMap(([label, value]) =>
    label === "kubernetes.io/role" ? value : (/^node-role\.kubernetes\.io\/(.+)/.exec(label)?.[1] ?? []),
  );
  return [...new Set(roles.map((role) => (role === "master" ? "control-plane" : role)))].sort();
}

function listed(object: NodeObject): ListedNode {
  const { metadata = {}, spec = {}, status = {} } = object;
  const { name = "", labels = {} } = metadata;
  const {
    kubeletVersion = "",
    containerRuntimeVersion = "",
    osImage = "",
    architecture = "",
    kernelVersion = "",
    operatingSystem,
  } = status.nodeInfo ?? {};
  const version = KubernetesVersion.parse(kubeletVersion);
  const ready = status.conditions?.find(({ type }) => type === "Ready");
  const roles = rolesIn(labels);
  return {
    id: name,
    version,
    node: { name, osImage, architecture, alike: 1 },
    software: {
      kubelet: version?.toString() ?? kubeletVersion,
      runtime: containerRuntimeVersion.replace("://", " "),
      ociRuntime: "",
      kernel: kernelVersion,
      cgroupDriver: "",
    },
    allocatable: roomOf(status.allocatable),
    virtual: virtualKindOf(object),
    images: (status.images ?? []).flatMap(({ names }) => names ?? []).filter((image) => image.includes("busybox")),
    os: operatingSystem ?? labels["kubernetes.io/os"] ?? "linux",
    addresses: (status.addresses ?? []).map(({ address }) => address).filter(Boolean),
    role: roles.join("+"),
    instanceType: labels["node.kubernetes.io/instance-type"] ?? labels["beta.kubernetes.io/instance-type"] ?? "",
    notReady: ready?.status === "True" ? undefined : (ready?.message ?? ready?.reason ?? "it has no status"),
    pressure: status.conditions?.find(
      ({ type, status }) => /^(Memory|Disk|PID)Pressure$/.test(type) && status === "True",
    )?.type,
    reserved:
      4 *
        Number(
          metadata.deletionTimestamp !== undefined || (spec.taints ?? []).some(({ key }) => LEAVING.includes(key)),
        ) +
      2 * Number(spec.unschedulable ?? false) +
      Number(roles.includes("control-plane")),
    isTainted: Boolean(spec.taints?.length),
  };
}

async function list({ api }: Visit, query: Record<string, string | undefined>): Promise<ListedNode[]> {
  const nodes: ListedNode[] = [];
  for await (const page of api.pages<NodeObject>(withQuery("/api/v1/nodes", query))) nodes.push(...page.map(listed));
  return nodes;
}

export function namesIn(selector: string | undefined): string[] {
  return [...new Set(selector?.split(",").map((name) => name.trim()))];
}

/** The nodes that --nodes selects, by name. Words that are no node's label may be the names of nodes. */
export async function selectNodes(visit: Visit, selector: string | undefined): Promise<ListedNode[]> {
  const labelSelector = selector === "all" ? undefined : selector;
  const fix = 'Give a label selector such as pool=batch, the names of nodes, or "all".';
  let nodes: ListedNode[] = [];
  let refusal: string | undefined;
  try {
    nodes = await list(visit, { labelSelector });
  } catch (error) {
    if (!(labelSelector && error instanceof ApiError && error.status === BAD_REQUEST))
      throw firstContactError(visit, error);
    refusal = error.words;
  }
  const names = namesIn(labelSelector);
  if (nodes.length === 0 && names.every((name) => NAME.test(name))) {
    for (const name of names) {
      const [node] = await list(visit, { fieldSelector: `metadata.name=${name}` });
      if (!node) throw new InputError(`--nodes ${name} matches no node of ${visit.where}`, fix);
      nodes.push(node);
    }
  }
  if (nodes.length > 0) return nodes.sort((a, b) => a.id.localeCompare(b.id, "en", { numeric: true }));
  if (labelSelector === undefined) throw new HostError(`${visit.where} has no node`);
  const cause = refusal ? `is no selector: ${refusal}` : `matches no node of ${visit.where}`;
  throw new InputError(`--nodes ${labelSelector} ${cause}`, fix);
}
