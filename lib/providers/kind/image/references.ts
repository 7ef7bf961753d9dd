export const NODE_REPOSITORY = "kindest/node";
export const WORKLOAD_BUSYBOX = "busybox:1.37";
export const TEST_REGISTRY = "registry:2.8.3";

const DOCKER_HUB = /^((index|registry-1)\.)?docker\.io\/(library\/)?/;

/** The registry that a reference names, by the engine's rule. Undefined for Docker Hub's short names. */
export function hostOf(reference: string): string | undefined {
  const [first = "", ...rest] = reference.split("/");
  return rest.length > 0 && (/[.:]/.test(first) || first === "localhost") ? first : undefined;
}

export function isOnLoopback(reference: string): boolean {
  return /^(localhost|127(\.(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)){3}|\[::1\])(:\d+)?$/.test(hostOf(reference) ?? "");
}

/**
 * The names under which an image is looked for, in order. A mirror stands for Docker Hub only. One that was filled by
 * hand has "busybox" where a pull-through cache has "library/busybox".
 */
export function namesOf(reference: string, mirror: string | undefined): [string, ...string[]] {
  const name = reference.replace(DOCKER_HUB, "");
  if (mirror === undefined || hostOf(name)) return [reference];
  return name.includes("/") ? [`${mirror}/${name}`] : [`${mirror}/${name}`, `${mirror}/library/${name}`];
}
