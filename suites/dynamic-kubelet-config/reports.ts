import { checkEach, expect, type Labels, type TestNode } from "nodeproof";

/** One version of one key of a ConfigMap, as the kubelet reports it. */
export interface Reference {
  namespace: string;
  name: string;
  kubeletConfigKey: string;
  uid: string;
  resourceVersion: string;
}

/** What the kubelet should report. An absent reference means its local config. */
export interface ConfigState {
  assigned?: Reference;
  active?: Reference;
  lastKnownGood?: Reference;
  error?: string;
}

export const ERRORS = {
  unparsable: "failed to load config, see Kubelet log for details",
  invalid: "failed to validate config, see Kubelet log for details",
  absent: "failed to sync: failed to download config, see Kubelet log for details",
} as const;

const GAUGES = {
  assigned: "kubelet_node_config_assigned",
  active: "kubelet_node_config_active",
  lastKnownGood: "kubelet_node_config_last_known_good",
} as const;
const ROLES = Object.keys(GAUGES) as (keyof typeof GAUGES)[];

export function pathOf({ namespace, name }: Pick<Reference, "namespace" | "name">): string {
  return `/api/v1/namespaces/${namespace}/configmaps/${name}`;
}

function labelsOf(reference: Reference | undefined): Labels {
  return {
    node_config_source: reference ? pathOf(reference) : "local",
    node_config_uid: reference?.uid ?? "",
    node_config_resource_version: reference?.resourceVersion ?? "",
    node_config_kubelet_key: reference?.kubeletConfigKey ?? "",
  };
}

function statusOf(state: ConfigState): object {
  const sources = ROLES.filter((role) => state[role]).map((role) => [role, { configMap: state[role] }] as const);
  return { ...Object.fromEntries(sources), ...(state.error && { error: state.error }) };
}

export async function expectStatus(node: TestNode, state: ConfigState): Promise<void> {
  expect((await node.object()).status?.config ?? {}, "status.config").to.deep.equal(statusOf(state));
}

export async function expectMetrics(node: TestNode, state: ConfigState): Promise<void> {
  const scrape = await node.metrics();
  const gauges = [
    ...ROLES.map((role) => ({ name: GAUGES[role], labels: labelsOf(state[role]), value: 1 })),
    { name: "kubelet_node_config_error", labels: {}, value: state.error ? 1 : 0 },
  ];
  checkEach(gauges, ({ name, labels, value }) => {
    expect(scrape.sample(name), name).to.deep.include({ labels, value });
    expect(scrape.families.get(name)?.type, `the type of ${name}`).to.equal("gauge");
  });
}

/** The type and message of each event that announced a restart for a new config, by the event's name. */
export async function announcements(node: TestNode): Promise<Map<string | undefined, string>> {
  const events = (await node.events()).filter(({ reason }) => reason === "KubeletConfigChanged");
  return new Map(events.map(({ metadata, type, message }) => [metadata.name, `${type}: ${message}`]));
}

export function announcementOf(reference: Reference | undefined): string {
  if (!reference) return "Normal: Kubelet restarting to use local config";
  const { uid, resourceVersion, kubeletConfigKey } = reference;
  const details = `UID: ${uid}, ResourceVersion: ${resourceVersion}, KubeletConfigKey: ${kubeletConfigKey}`;
  return `Normal: Kubelet restarting to use ${pathOf(reference)}, ${details}`;
}
