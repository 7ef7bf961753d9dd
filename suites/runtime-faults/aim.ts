import { uniqueName, type Pod, type RuntimeRelay, type RuntimeRequest } from "nodeproof";

/** A manifest with a name of its own, so that a fault can be aimed at it before it exists. */
export function named(manifest: Pod, prefix: string): { manifest: Pod; name: string } {
  const name = uniqueName(prefix.toLowerCase());
  return { name, manifest: { ...manifest, metadata: { name } } };
}

/** Picks the calls about a pod, or about one of its containers. */
export function about(relay: RuntimeRelay, pod: string, container?: string): (request: RuntimeRequest) => boolean {
  return (request) => {
    const subject = relay.subjectOf(request);
    return subject.pod === pod && (container === undefined || subject.container === container);
  };
}

/** How many sandboxes the runtime has made for a pod, and has not been told to stop. */
export function livingSandboxes(relay: RuntimeRelay, pod: string): number {
  const done = (method: string): RuntimeRequest[] =>
    relay.calls
      .of(method, ({ request, doneAt }) => doneAt !== undefined && about(relay, pod)(request))
      .map(({ request }) => request);
  return done("RunPodSandbox").length - new Set(done("StopPodSandbox").map(({ podSandboxId }) => podSandboxId)).size;
}
