import type { Surface } from "../model/results.js";
import type { MetricFamily } from "../parse/prometheus.js";

/** Families that say more about the build or the moment than about the kubelet. */
const UNSTABLE_FAMILIES = [
  // These follow the compiler.
  /^go_/,
  // A labelled family has no series until its first event, and these count events that no workload can schedule.
  /^kubelet_(runtime|docker)_operations_(errors|timeout)/,
  /^kubelet_(started_host_process_containers|started_pods|run_podsandbox)_errors(_total)?$/,
  /^kubelet_eviction_stats_age_/,
  /^kubelet_(evictions|preemptions|admission_rejections_total|image_garbage_collected_total)$/,
  /^storage_operation_errors_total$/,
  /^rest_client_request_retries_total$/,
  // These gauges have no series until a client with a token, a plugin, a DRA driver, a resize that must wait or a volume
  // with an SELinux label gives them one. They go even where they have no labels, or gaining one would look like a loss.
  /^authentication_token_cache_/,
  /^plugin_manager_total_plugins$/,
  /^dra_resource_claims_in_use$/,
  /^kubelet_pod_pending_resizes$/,
  /^volume_manager_selinux_/,
];

/** The families that have no series until a path of the kubelet has been asked, by that path. */
export const ON_REQUEST: Record<string, RegExp> = { "/healthz": /^kubernetes_healthcheck(s_total)?$/ };

/** Whether a family's absence from a surface says nothing, because nobody had asked for it. */
export function isUnasked(family: string, { asked = [] }: Surface): boolean {
  return Object.entries(ON_REQUEST).some(([path, pattern]) => pattern.test(family) && !asked.includes(path));
}

/** Fields of /configz that name the node, or that are no setting: from 1.36 it names its own type. */
const OTHER_FIELDS = ["providerID", "podCIDR", "apiVersion", "kind"];

function without<T>(record: Record<string, T>, isDropped: (key: string) => boolean): Record<string, T> {
  return Object.fromEntries(Object.entries(record).filter(([key]) => !isDropped(key)));
}

/**
 * For a kubelet that others use too. It leaves out the series of other pods, and the labelled counts of the whole node,
 * which exist only once somebody has caused their event.
 */
export function withoutHistory(families: MetricFamily[], namespace: string): MetricFamily[] {
  return families.flatMap((family) => {
    const samples = family.samples.filter(({ labels }) => {
      if ("namespace" in labels) return labels.namespace === namespace;
      return family.type === "gauge" || Object.keys(labels).every((label) => label === "le" || label === "quantile");
    });
    return samples.length > 0 ? [{ ...family, samples }] : [];
  });
}

/** Leaves out what can differ between two runs of one kubelet. */
export function stableSurface({ metrics, summary, config, asked }: Surface): Surface {
  const isUnstable = (name: string): boolean => UNSTABLE_FAMILIES.some((pattern) => pattern.test(name));
  return {
    metrics: Object.fromEntries(
      Object.entries(metrics).map(([endpoint, families]) => [endpoint, without(families, isUnstable)]),
    ),
    summary,
    config: without(config, (path) => OTHER_FIELDS.includes(path)),
    ...(asked && { asked }),
  };
}
