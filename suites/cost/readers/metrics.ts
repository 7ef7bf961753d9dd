// What the kubelet's own metrics tell.
import { occurrences, present, type KubeEvent, type MetricsEndpoint, type Scrape, type TestNode } from "nodeproof";
import { CADVISOR, PROBES, RESOURCE } from "../../support/scrapes.js";
import { tallyOf, type Tally } from "./tally.js";

export async function series(node: TestNode): Promise<Tally> {
  const endpoints: MetricsEndpoint[] = ["/metrics", CADVISOR, PROBES];
  if (node.version.is(">=1.18")) endpoints.push(RESOURCE);
  const scrapes = await Promise.all(endpoints.map((endpoint) => node.metrics(endpoint)));
  return tallyOf(
    scrapes.flatMap(({ families }, index) =>
      [...families].map(([family, { samples }]) => ({
        name: `${endpoints[index]} ${family}`,
        example: JSON.stringify(samples.at(-1)?.labels ?? {}),
        amount: samples.length,
      })),
    ),
  );
}

function counterBy(scrape: Scrape, metric: string, label: string): Tally {
  present(scrape.samples(metric)[0], metric);
  return tallyOf(scrape.samples(metric).map(({ labels, value }) => ({ name: labels[label] ?? "", amount: value })));
}

/** What the kubelet has asked of others since it started. */
export interface Traffic {
  /** By method. */
  writes: Tally;
  /** By operation. */
  calls: Tally;
  /** By reason, of the spec's pods. */
  events: Tally;
}

export async function traffic(node: TestNode): Promise<Traffic> {
  const [scrape, events] = await Promise.all([
    node.metrics(),
    node.api.list<KubeEvent>(`/api/v1/namespaces/${node.namespace}/events?fieldSelector=source%3Dkubelet`),
  ]);
  const writes = counterBy(scrape, "rest_client_requests_total", "method");
  writes.delete("GET");
  return {
    writes,
    calls: counterBy(scrape, "kubelet_runtime_operations_total", "operation_type"),
    events: tallyOf(events.map((event) => ({ name: event.reason ?? "", amount: occurrences([event]) }))),
  };
}
