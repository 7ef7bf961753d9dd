import type { KubeApi } from "./api.js";
import type { KubeEvent } from "./objects.js";

/** An event's name ends in the nanosecond of its creation, in hexadecimal, which is finer than its timestamps. */
export async function listEvents(api: KubeApi, namespace: string, fieldSelector: string): Promise<KubeEvent[]> {
  const events = await api.list<KubeEvent>(
    `/api/v1/namespaces/${namespace}/events?fieldSelector=${encodeURIComponent(fieldSelector)}`,
  );
  const createdAt = ({ metadata }: KubeEvent): string => metadata.name?.split(".").at(-1) ?? "";
  return events.sort((a, b) => (createdAt(a) < createdAt(b) ? -1 : 1));
}
