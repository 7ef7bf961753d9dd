import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import {
  expect,
  pods,
  readContract,
  type Contract,
  type Labels,
  type MetricsEndpoint,
  type Pod,
  type PodOptions,
  type Scrape,
  type TestNode,
  type TestPod,
} from "nodeproof";
import { CADVISOR, labelsOf, PROBES, RESOURCE, untilScraped } from "../support/scrapes.js";

const CONTRACTS = join(
  dirname(createRequire(import.meta.url).resolve("nodeproof/package.json")),
  "fixtures/metric-contracts",
);

export function contractOf(endpoint: MetricsEndpoint): Contract {
  return readContract(join(CONTRACTS, `${endpoint.split("/")[2] ?? "kubelet"}.yaml`));
}

export function endpointsOf(node: TestNode): MetricsEndpoint[] {
  return ["/metrics", CADVISOR, PROBES, ...(node.version.is(">=1.18") ? ([RESOURCE] as const) : [])];
}

/** A pod that gives every family of the contracts' `pods` groups a series. */
export function measuredPod(options: PodOptions = {}): Pod {
  return pods.guaranteed({
    cpu: "500m",
    // Several such pods share a node with others.
    requests: { cpu: "20m" },
    first: "httpd -p 8080 -h /tmp; echo started",
    volumes: { scratch: {} },
    container: { readinessProbe: { tcpSocket: { port: 8080 }, periodSeconds: 1 } },
    ...options,
  });
}

/**
 * Asserts that an endpoint has its most basic series: those of a measured pod, where it has such. Only then does it
 * mean anything that another series is absent.
 */
export function expectAnswer(scrape: Scrape, endpoint: MetricsEndpoint, pod?: TestPod): void {
  const basics: Partial<Record<MetricsEndpoint, [string, Labels?]>> = {
    [CADVISOR]: ["container_memory_working_set_bytes", pod && labelsOf(pod)],
    [RESOURCE]: [`${pod ? "container" : "node"}_memory_working_set_bytes`, pod && labelsOf(pod)],
    [PROBES]: ["prober_probe_total", pod && { pod_uid: pod.uid }],
  };
  const [name, labels] = basics[endpoint] ?? ["kubelet_runtime_operations_total"];
  expect(scrape.samples(name, labels).length, `the series of ${name} on ${endpoint}`).to.be.above(0);
}

/** While a cgroup comes or goes, cAdvisor may answer with no container at all, and says so in container_scrape_error. */
export function wholeScrape(node: TestNode, endpoint: MetricsEndpoint): Promise<Scrape> {
  if (endpoint !== CADVISOR) return node.metrics(endpoint);
  return untilScraped(node, CADVISOR, "reports no error", (scrape) => {
    expect(scrape.sample("container_scrape_error").value, "container_scrape_error").to.equal(0);
    return scrape;
  });
}
