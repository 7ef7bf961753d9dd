import { readFileSync, readlinkSync } from "node:fs";
import { hostname } from "node:os";
import { HostError } from "../../base/errors.js";
import { groupBy } from "../../base/objects.js";
import { pace } from "../../base/pace.js";
import { poll } from "../../base/poll.js";
import { identify, isAlive, type ProcessIdentity } from "../../base/process.js";
import { shellQuote, shortHash, someOf } from "../../base/text.js";
import { FORBIDDEN, ignoring, isRefusedForGood, isTransient } from "../../kube/api-error.js";
import { withQuery, type KubeApi } from "../../kube/api.js";
import type { KubeconfigChoice } from "../../kube/kubeconfig.js";
import { NAMESPACE_MARKS } from "../../model/left-alone.js";
import type { NamespaceFacts } from "../provider.js";

const NAMESPACES = "/api/v1/namespaces";
const MANAGED_BY = "app.kubernetes.io/managed-by";
const RUN_LABEL = "nodeproof/run";
const OWNER = "nodeproof/owner";
const USER_RANGE = "openshift.io/sa.scc.uid-range";
const PRIVILEGED = {
  "pod-security.kubernetes.io/enforce": "privileged",
  // OpenShift would otherwise set the level by what the namespace's service accounts may do.
  "security.openshift.io/scc.podSecurityLabelSync": "false",
};
/** Begins the name of a namespace that a run leaves on purpose. For `clean` it is a run of its own. */
export const MARKED_PREFIX = "nodeproof-marked-";
export const PULL_SECRET = "nodeproof-pull";
export const HEARTBEAT_SECONDS = 20;
export const SILENT_SECONDS = 120;
const REMOVAL_SECONDS = 300;
/** After this, pods that a kubelet has not confirmed as gone are removed without it, and a silent server is given up. */
const CONFIRMATION_SECONDS = 45;

interface Namespace {
  metadata: {
    name: string;
    creationTimestamp: string;
    labels: Record<string, string>;
    annotations?: Record<string, string>;
    deletionTimestamp?: string;
  };
  status?: { conditions?: { status: string; message?: string }[] };
}

/** What each namespace of one run has. */
export interface RunIdentity {
  /** Also the name of the run's first namespace, and the start of the others'. */
  name: string;
  owner: ProcessIdentity & { machine: string };
  /** The content of a pull secret. */
  dockerConfig?: string;
  /** Whether the cluster gives each of them a range of user ids. */
  allotsUsers?: boolean;
}

/** Equal for processes that see each other's ids. */
function machine(): string {
  const isLinux = process.platform === "linux";
  const kernel = isLinux && [
    readFileSync("/proc/sys/kernel/random/boot_id", "utf8"),
    readlinkSync("/proc/self/ns/pid"),
  ];
  return shortHash([hostname(), kernel]);
}

export function thisProcess(): RunIdentity["owner"] {
  return { ...identify(), machine: machine() };
}

/** The first of the user ids that OpenShift has given a namespace, as START/SIZE or START-END. */
function firstUserOf(namespace: Namespace | undefined): number | undefined {
  const start = /^\d+/.exec(namespace?.metadata.annotations?.[USER_RANGE] ?? "")?.[0];
  return start === undefined ? undefined : Number(start);
}

async function readFirstUser(api: KubeApi, name: string): Promise<number | undefined> {
  const found = await api.list<Namespace>(withQuery(NAMESPACES, { fieldSelector: `metadata.name=${name}` }));
  return firstUserOf(found.find(({ metadata }) => metadata.name === name));
}

/** Whether each namespace of the cluster gets a range of user ids. */
export async function allotsUsers(api: KubeApi): Promise<boolean> {
  return (await readFirstUser(api, "default").catch(ignoring(FORBIDDEN))) !== undefined;
}

export async function createNamespace(
  api: KubeApi,
  run: RunIdentity,
  name: string,
  { isPrivileged }: { isPrivileged: boolean },
): Promise<NamespaceFacts> {
  const labels = { ...NAMESPACE_MARKS.labels, [MANAGED_BY]: "nodeproof", [RUN_LABEL]: run.name };
  const annotations = { ...NAMESPACE_MARKS.annotations, [OWNER]: JSON.stringify(run.owner) };
  const metadata = { name, labels: { ...labels, ...(isPrivileged && PRIVILEGED) }, annotations };
  const user = firstUserOf(await api.create<Namespace>(NAMESPACES, { metadata }));
  if (user !== undefined || !run.allotsUsers) return { user };
  // A controller adds the range a moment later.
  const untilAllotted = async (): Promise<NamespaceFacts> => {
    const user = await readFirstUser(api, name);
    if (user === undefined) throw new HostError(`the namespace ${name} was given no ${USER_RANGE}`);
    return { user };
  };
  return poll(untilAllotted, { patience: 60, signal: api.signal, isPending: (error) => !isRefusedForGood(error) });
}

export async function addPullSecret(api: KubeApi, run: RunIdentity, namespace: string): Promise<void> {
  if (run.dockerConfig === undefined) return;
  await api.create(`${NAMESPACES}/${namespace}/secrets`, {
    metadata: { name: PULL_SECRET },
    type: "kubernetes.io/dockerconfigjson",
    stringData: { ".dockerconfigjson": run.dockerConfig },
  });
}

/** Tells `clean` on another machine that the run is alive. */
export async function beat(api: KubeApi, run: string): Promise<void> {
  const lease = {
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { name: "heartbeat" },
    data: { at: new Date().toISOString() },
  };
  await api.patch(`${NAMESPACES}/${run}/configmaps/heartbeat`, lease, "apply");
}

async function namespacesOf(api: KubeApi, run?: string): Promise<Namespace[]> {
  const labelSelector = `${MANAGED_BY}=nodeproof,${RUN_LABEL}${run === undefined ? "" : `=${run}`}`;
  const labelled = await api.list<Namespace>(withQuery(NAMESPACES, { labelSelector }));
  // Labels get copied, so the name must be the run's too.
  return labelled.filter(
    ({ metadata }) => /^nodeproof-(marked-)?[0-9a-f]{8}/.exec(metadata.name)?.[0] === metadata.labels[RUN_LABEL],
  );
}

export async function markedNamespaces(api: KubeApi): Promise<string[]> {
  const living = (await namespacesOf(api)).filter(({ metadata }) => !metadata.deletionTimestamp);
  return living.map(({ metadata }) => metadata.name).filter((name) => name.startsWith(MARKED_PREFIX));
}

export async function countTerminating(api: KubeApi, run: string): Promise<number> {
  return (await namespacesOf(api, run)).filter(({ metadata }) => metadata.deletionTimestamp).length;
}

/** A namespace is not gone before its pods are, which a dead kubelet never confirms. It ends them if it comes back. */
export async function dropPods(api: KubeApi, run: string, node?: string): Promise<void> {
  const fieldSelector = node && `spec.nodeName=${node}`;
  for (const { metadata } of await namespacesOf(api, run))
    await api.delete(withQuery(`${NAMESPACES}/${metadata.name}/pods`, { fieldSelector }), 0).catch(ignoring(FORBIDDEN));
}

/** The commands that remove what a run has left. */
export function removalOf(run: string, { file, context }: KubeconfigChoice): string {
  const cluster = ["--kubeconfig", file, ...(context ? ["--context", context] : [])];
  const commands = [
    ["npx", "nodeproof", "clean", run, ...cluster],
    ["kubectl", "delete", "namespace", "--selector", `${RUN_LABEL}=${run}`, ...cluster],
  ];
  return commands.map((words) => `\`${words.map(shellQuote).join(" ")}\``).join(" or ");
}

/** Deletes a run's namespaces, and waits until they are gone. */
export async function removeNamespaces(api: KubeApi, run: string): Promise<void> {
  const dropAt = Date.now() + pace.ms(CONFIRMATION_SECONDS);
  const attempt = async (): Promise<void> => {
    const left = await namespacesOf(api, run);
    if (left.length === 0) return;
    for (const { metadata } of left)
      if (!metadata.deletionTimestamp) await api.delete(`${NAMESPACES}/${metadata.name}`);
    if (Date.now() > dropAt) await dropPods(api, run);
    const why = left[0]?.status?.conditions?.find(({ status }) => status === "True")?.message;
    throw new HostError(
      `the namespaces ${someOf(left.map(({ metadata }) => metadata.name))} are left${why ? `: ${why}` : ""}`,
    );
  };
  const isPending = (error: Error): boolean => (isTransient(error) ? Date.now() < dropAt : !isRefusedForGood(error));
  await poll(attempt, {
    patience: REMOVAL_SECONDS,
    intervalMs: 1000,
    signal: api.signal,
    isPending,
  });
}

async function isRunAlive(api: KubeApi, run: string, [first]: Namespace[]): Promise<boolean> {
  const owner = JSON.parse(first?.metadata.annotations?.[OWNER] ?? "{}") as Partial<RunIdentity["owner"]>;
  if (owner.machine === machine()) return isAlive(owner as ProcessIdentity);
  const heartbeat = await api.find<{ data: { at: string } }>(`${NAMESPACES}/${run}/configmaps/heartbeat`);
  return Date.now() - Date.parse(heartbeat?.data.at ?? first?.metadata.creationTimestamp ?? "") < SILENT_SECONDS * 1000;
}

/** The runs that have namespaces in the cluster. */
export async function findRuns(api: KubeApi): Promise<{ name: string; namespaces: string[]; isAlive: boolean }[]> {
  const runs = groupBy(await namespacesOf(api), ({ metadata }) => metadata.labels[RUN_LABEL] ?? "");
  return Promise.all(
    [...runs].map(async ([name, own]) => ({
      name,
      namespaces: own.map(({ metadata }) => metadata.name),
      isAlive: await isRunAlive(api, name, own),
    })),
  );
}
