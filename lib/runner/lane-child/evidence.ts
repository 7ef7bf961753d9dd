import { isOwn, type NodeAccess, type OwnNode } from "../../providers/provider.js";
import { saveEvidence, type EvidenceFolder } from "../../base/evidence-folder.js";
import { outputIn, POD_LOGS } from "../../kubelet/container-logs.js";
import { listEvents } from "../../kube/events.js";
import { CONFIG_FILE } from "../../kubelet/node-files.js";
import type { KubeEvent, Pod } from "../../kube/objects.js";
import { DRIVERS_FOLDER } from "../../kubelet/driver-leftovers.js";
import type { RecordedDriver } from "../../sdk/declare/scope.js";
import { cluesIn } from "./clues.js";
import type { JobResult } from "./protocol.js";

const LOG_LINES = 200;

// From the node's files, because the kubelet may be what is broken. They hold the runs before a restart too.
const READ_LOGS = `
  for folder in $(ls -dt ${POD_LOGS}/"$1"_*/*/ 2>/dev/null | head -n 40); do
    echo "$folder"
    for log in $(ls -tr "$folder"*.log); do tail -n "$2" "$log" || true; done; printf '\\0'
  done`;

export interface EvidenceScope {
  namespace: string;
  isShared: boolean;
  /** When the spec's set-up began, by the node's clock. */
  since: string;
  /** When its own code began, if it did. What the kubelet logged as it started before that is no clue. */
  began?: string;
  lastAnswers: Map<string, string>;
  /** The pods that the spec created, some of which may be gone. */
  podUids: Set<string>;
  drivers?: RecordedDriver[];
  callLogs?: Record<string, () => string>;
}

/** A pod's environment is where its secrets would be. */
function withoutEnvValues(pods: Pod[]): string {
  const hide = (key: string, value: unknown): unknown => {
    if (key === "managedFields") return undefined;
    return key === "env" && Array.isArray(value) ? value.map(({ name }: { name: string }) => ({ name })) : value;
  };
  return JSON.stringify(pods, hide, 2);
}

/** The output of each container of these pods, by POD/CONTAINER. */
async function readLogFiles({ shell }: OwnNode, namespace: string, pods: Pod[]): Promise<Map<string, string>> {
  const answers = (await shell.sh(READ_LOGS, namespace, String(LOG_LINES))).split("\0");
  const logs = new Map<string, string>();
  for (const answer of answers.toReversed()) {
    const [, pod, name, log = ""] = /^[^\n_]+_([^\n_]+)_[^\n/]+\/([^\n/]+)\/\n?(.*)$/s.exec(answer) ?? [];
    if (pods.some(({ metadata }) => metadata?.name === pod)) logs.set(`${pod}/${name}`, outputIn(log));
  }
  return logs;
}

/** The same from the API, for a node whose files are not nodeproof's to read. */
async function askLogs({ api }: NodeAccess, namespace: string, pods: Pod[]): Promise<Map<string, string>> {
  const logs = new Map<string, string>();
  for (const { metadata, spec } of pods) {
    for (const { name } of [...(spec?.initContainers ?? []), ...(spec?.containers ?? [])]) {
      const path = `/api/v1/namespaces/${namespace}/pods/${metadata?.name}/log?container=${name}&tailLines=${LOG_LINES}`;
      await api.text(path).then(
        (text) => logs.set(`${metadata?.name}/${name}`, text.trimEnd()),
        () => undefined,
      );
    }
  }
  return logs;
}

function filesOf({ shell, control }: OwnNode, since: string): Record<string, () => unknown> {
  return {
    "kubelet.log": () => control.service.journal(since),
    "containerd.log": () => control.service.journal(since, "containerd"),
    "kubelet-config.yaml": () => shell.readFile(CONFIG_FILE),
    "kubelet-command-line.txt": () => control.service.commandLine(),
  };
}

/** The calls of each driver, and what a user's own has printed. */
function driverFiles({ shell }: OwnNode, drivers: RecordedDriver[]): Record<string, () => unknown> {
  const files: Record<string, () => unknown> = {};
  for (const record of drivers) {
    const name = record.name.replace("/", "_");
    files[`calls-${name}.log`] = () => record.log();
    if (record.hasProgram) files[`driver-${name}.log`] = () => shell.readFile(`${DRIVERS_FOLDER}/${name}/log`);
  }
  return files;
}

async function readEvents({ api, name }: NodeAccess, { namespace, since }: EvidenceScope): Promise<KubeEvent[]> {
  const ofPods = await listEvents(api, namespace, "");
  const ofNode = await listEvents(api, "default", `involvedObject.name=${name}`).catch(() => []);
  return [...ofNode, ...ofPods].filter(
    ({ lastTimestamp }) => !lastTimestamp || Date.parse(lastTimestamp) / 1000 >= Number(since) - 1,
  );
}

export async function collectEvidence(
  node: NodeAccess,
  folder: EvidenceFolder,
  scope: EvidenceScope,
): Promise<Pick<JobResult, "artifacts" | "clues">> {
  const { api, name, endpoints } = node;
  const { namespace, since, began = since, lastAnswers, podUids } = scope;
  const pods = api.list<Pod>(`/api/v1/namespaces/${namespace}/pods`);
  const events = readEvents(node, scope);
  const configz = endpoints.configz();
  // Reading /configz and the Secrets, however they were made, teaches what to redact before anything is written.
  await Promise.allSettled([pods, events, configz, api.list(`/api/v1/namespaces/${namespace}/secrets`)]);

  const present = await pods.catch(() => []);
  const logs = await (isOwn(node) ? readLogFiles(node, namespace, present) : askLogs(node, namespace, present)).catch(
    () => new Map<string, string>(),
  );
  const scrapes = [...lastAnswers]
    // On an existing node, /pods holds the variables of other people's pods.
    .filter(([path]) => !["/healthz", "/configz"].includes(path) && (isOwn(node) || !path.startsWith("/pods")))
    .map(([path, text]) => [`last${path.replace(/\W+/g, "-")}.txt`, () => text] as const);
  const outputs = [...logs].map(([name, text]) => [`container-${name.replace("/", "_")}.log`, () => text] as const);
  const artifacts = await saveEvidence(folder, {
    ...(isOwn(node) && { ...filesOf(node, since), ...driverFiles(node, scope.drivers ?? []) }),
    ...scope.callLogs,
    "configz.json": () => configz,
    "node.json": () => api.get(`/api/v1/nodes/${name}`),
    "pods.json": async () => withoutEnvValues(await pods),
    "events.json": () => events,
    ...Object.fromEntries([...outputs, ...scrapes]),
  });

  const uids = new Set([...podUids, ...present.map(({ metadata }) => metadata?.uid)]);
  const clues = cluesIn({
    pods: present,
    events: (await events.catch(() => [])).filter(({ involvedObject }) => uids.has(involvedObject.uid)),
    logs,
    isShared: scope.isShared,
    kubeletLog: isOwn(node) ? await node.control.service.journal(began).catch(() => "") : "",
  });
  return { artifacts, clues: clues.length > 0 ? clues : undefined };
}
