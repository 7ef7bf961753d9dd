import { eventually, type Labels, type MetricsEndpoint, type Scrape, type TestNode, type TestPod } from "nodeproof";

export const CADVISOR = "/metrics/cadvisor";
export const RESOURCE = "/metrics/resource";
export const PROBES = "/metrics/probes";

export function labelsOf({ namespace, name }: TestPod, container = "main"): Labels {
  return { namespace, pod: name, container };
}

/** Scrapes until the check holds. That takes a few of cAdvisor's or the volume calculator's periods at most. */
export function untilScraped<T>(
  node: TestNode,
  endpoint: MetricsEndpoint,
  what: string,
  check: (scrape: Scrape) => T | Promise<T>,
): Promise<T> {
  // cAdvisor finds a container whose start it missed on its global pass, which from 1.37 is fixed at a minute.
  const within = node.version.is(">=1.37") ? 85 : 25;
  return eventually(`${endpoint} ${what}`, async () => check(await node.metrics(endpoint)), { within });
}
