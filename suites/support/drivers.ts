import { expect, type Calls, type Requirements, type TestPod } from "nodeproof";

export const DRA_GATE = { versions: ">=1.32", gates: ["DynamicResourceAllocation"] } satisfies Requirements;

/** The kubelet republishes a volume, looks at a claim's size and repeats a failed prepare when it syncs the pod. */
export const QUICK_SYNCS = { kubelet: { syncFrequency: "2s" } } satisfies Requirements;

export const DISRUPTIVE = { labels: ["Disruptive"] } satisfies Requirements;

export async function remove(...pods: TestPod[]): Promise<void> {
  await Promise.all(pods.map((pod) => pod.delete()));
  await Promise.all(pods.map((pod) => pod.untilGone()));
}

/** The requests of a method so far. */
export function requestsOf<Request>({ calls }: { calls: Calls<Request> }, method: string): Request[] {
  return calls.of(method).map(({ request }) => request);
}

/** Asserts that a driver was told of a failed registration, in words that name the cause. */
export async function expectNotRegistered<Request extends { registered?: boolean; error?: string }>(
  { calls }: { calls: Calls<Request> },
  cause: RegExp,
): Promise<void> {
  const { request } = await calls.untilAnswered("NotifyRegistrationStatus");
  expect(request.registered, "whether it is registered").to.equal(false);
  expect(request.error, "the kubelet's words").to.match(cause);
}
