import { pods, present, type Container, type TestNode, type TestPod } from "nodeproof";

/** A container of each kind has the kind's name, and the app container is "main". */
export type Kind = "init" | "sidecar" | "main" | "ephemeral";

/** The releases that have a kind by default. */
const RELEASES: Record<Kind, string> = { init: "*", sidecar: ">=1.29", main: "*", ephemeral: ">=1.23" };

/** In the order in which they start. */
export const EVERY_KIND: Kind[] = ["init", "sidecar", "main", "ephemeral"];

/** Those of the kinds that the node's release has. */
export function kindsOn(node: TestNode, kinds: Kind[] = EVERY_KIND): Kind[] {
  return kinds.filter((kind) => node.version.is(RELEASES[kind]));
}

/** A container that runs a script and then idles until SIGTERM. */
export function idleContainer(name: string, first: string, fields: Partial<Container> = {}): Container {
  return present(pods.idle({ first, container: { name, ...fields } }).spec?.containers[0], "the container");
}

/** Adds an ephemeral container to a pod, with the image and the defaults that `node.submit` gives other containers. */
export async function addEphemeral(
  node: TestNode,
  pod: TestPod,
  container: Container & { targetContainerName?: string },
  options: { restricted?: boolean } = {},
): Promise<void> {
  const { securityContext } = (await pod.object()).spec ?? {};
  const prepared = node.prepare(pods.idle({ spec: { securityContext, containers: [container] } }), options);
  await pod.patch(
    { spec: { ephemeralContainers: prepared.spec?.containers } },
    { type: "strategic", subresource: "ephemeralcontainers" },
  );
}
