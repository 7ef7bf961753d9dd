/** A pod or a Service that serves Prometheus metrics. */
export type Component = ({ pod: string } | { service: string }) & {
  port: number | string;
  /** By default the namespace of the spec's own pods. */
  namespace?: string;
  scheme?: "http" | "https";
  path?: string;
};

export function proxyPath(component: Component & { namespace: string }): string {
  const { namespace, port, scheme = "http", path = "/metrics" } = component;
  const [kind, name] = "pod" in component ? ["pods", component.pod] : ["services", component.service];
  return `/api/v1/namespaces/${namespace}/${kind}/${scheme}:${name}:${port}/proxy${path}`;
}
