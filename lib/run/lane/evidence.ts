import type { NodeAccess } from "../../cluster/access.js";
import { saveEvidence, type EvidenceFolder } from "../../cluster/evidence-folder.js";
import { listEvents } from "../../kubelet/events.js";
import { CONFIG_FILE } from "../../kubelet/node-files.js";
import type { Pod } from "../../kubelet/objects.js";

export interface EvidenceScope {
  namespace: string;
  /** When the spec's set-up began, by the node's clock. */
  since: string;
  lastAnswers: Map<string, string>;
}

/** A pod's environment is where its secrets would be. */
function withoutEnvValues(pods: Pod[]): string {
  const hide = (key: string, value: unknown): unknown => {
    if (key === "managedFields") return undefined;
    return key === "env" && Array.isArray(value) ? value.map(({ name }: { name: string }) => ({ name })) : value;
  };
  return JSON.stringify(pods, hide, 2);
}

export function collectEvidence(node: NodeAccess, folder: EvidenceFolder, scope: EvidenceScope): Promise<string[]> {
  const { api, container, control, endpoints } = node;
  const { namespace, since, lastAnswers } = scope;
  const scrapes = [...lastAnswers]
    .filter(([path]) => !["/healthz", "/configz"].includes(path))
    .map(([path, text]) => [`last${path.replace(/\W+/g, "-")}.txt`, () => text] as const);
  return saveEvidence(folder, {
    "kubelet.log": () => control.service.journal(since),
    "kubelet-config.yaml": () => container.readFile(CONFIG_FILE),
    "kubelet-command-line.txt": () => control.service.commandLine(),
    "configz.json": () => endpoints.configz(),
    "node.json": () => api.get(`/api/v1/nodes/${container.name}`),
    "pods.json": async () => withoutEnvValues(await api.list(`/api/v1/namespaces/${namespace}/pods`)),
    "events.json": async () => {
      const ofPods = await listEvents(api, namespace, "");
      const ofNode = await listEvents(api, "default", `involvedObject.name=${container.name}`);
      return [...ofNode, ...ofPods].filter(
        ({ lastTimestamp }) => !lastTimestamp || Date.parse(lastTimestamp) / 1000 >= Number(since) - 1,
      );
    },
    ...Object.fromEntries(scrapes),
  });
}
