import type { NodeAccess } from "../../providers/kind/access.js";
import { saveEvidence, type EvidenceFolder } from "../../base/evidence-folder.js";
import { outputIn, POD_LOGS } from "../../kubelet/container-logs.js";
import { listEvents } from "../../kube/events.js";
import { CONFIG_FILE } from "../../kubelet/node-files.js";
import type { KubeEvent, Pod } from "../../kube/objects.js";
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
  /** When the spec's set-up began, by the node's clock. */
  since: string;
  /** When its own code began, if it did. What the kubelet logged as it started before that is no clue. */
  began?: string;
  lastAnswers: Map<string, string>;
  /** The pods that the spec created, some of which may be gone. */
  podUids: Set<string>;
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
async function readLogs({ container }: NodeAccess, namespace: string, pods: Pod[]): Promise<Map<string, string>> {
  const answers = (await container.sh(READ_LOGS, namespace, String(LOG_LINES))).split("\0");
  const logs = new Map<string, string>();
  for (const answer of answers.toReversed()) {
    const [, pod, name, log = ""] = /^[^\n_]+_([^\n_]+)_[^\n/]+\/([^\n/]+)\/\n?(.*)$/s.exec(answer) ?? [];
    if (pods.some(({ metadata }) => metadata?.name === pod)) logs.set(`${pod}/${name}`, outputIn(log));
  }
  return logs;
}

async function readEvents({ api, container }: NodeAccess, { namespace, since }: EvidenceScope): Promise<KubeEvent[]> {
  const ofPods = await listEvents(api, namespace, "");
  const ofNode = await listEvents(api, "default", `involvedObject.name=${container.name}`);
  return [...ofNode, ...ofPods].filter(
    ({ lastTimestamp }) => !lastTimestamp || Date.parse(lastTimestamp) / 1000 >= Number(since) - 1,
  );
}

export async function collectEvidence(
  node: NodeAccess,
  folder: EvidenceFolder,
  scope: EvidenceScope,
): Promise<Pick<JobResult, "artifacts" | "clues">> {
  const { api, container, control, endpoints } = node;
  const { namespace, since, began = since, lastAnswers, podUids } = scope;
  const pods = api.list<Pod>(`/api/v1/namespaces/${namespace}/pods`);
  const events = readEvents(node, scope);
  const kubeletLog = control.service.journal(since);
  const configz = endpoints.configz();
  // Reading /configz and the Secrets, however they were made, teaches what to redact before anything is written.
  await Promise.allSettled([pods, events, kubeletLog, configz, api.list(`/api/v1/namespaces/${namespace}/secrets`)]);

  const present = await pods.catch(() => []);
  const logs = await readLogs(node, namespace, present).catch(() => new Map<string, string>());
  const scrapes = [...lastAnswers]
    .filter(([path]) => !["/healthz", "/configz"].includes(path))
    .map(([path, text]) => [`last${path.replace(/\W+/g, "-")}.txt`, () => text] as const);
  const outputs = [...logs].map(([name, text]) => [`container-${name.replace("/", "_")}.log`, () => text] as const);
  const artifacts = await saveEvidence(folder, {
    "kubelet.log": () => kubeletLog,
    "containerd.log": () => control.service.journal(since, "containerd"),
    "kubelet-config.yaml": () => container.readFile(CONFIG_FILE),
    "kubelet-command-line.txt": () => control.service.commandLine(),
    "configz.json": () => configz,
    "node.json": () => api.get(`/api/v1/nodes/${container.name}`),
    "pods.json": async () => withoutEnvValues(await pods),
    "events.json": () => events,
    ...Object.fromEntries([...outputs, ...scrapes]),
  });

  const uids = new Set([...podUids, ...present.map(({ metadata }) => metadata?.uid)]);
  const clues = cluesIn({
    pods: present,
    events: (await events.catch(() => [])).filter(({ involvedObject }) => uids.has(involvedObject.uid)),
    logs,
    kubeletLog: await control.service.journal(began).catch(() => ""),
  });
  return { artifacts, clues: clues.length > 0 ? clues : undefined };
}
