import type { Requirements } from "nodeproof";

/** The spec checks a behaviour that upstream's tests with this label check. */
export const CONFORMANCE = { labels: ["NodeConformance"] } satisfies Requirements;

/** One of a few quick specs of its suite, which together give a first answer in minutes. */
export const SMOKE = { labels: ["Smoke"] } satisfies Requirements;

/** Its outcome depends on the cgroup version, or on what the kernel offers. */
export const CGROUPS = { labels: ["Cgroups"] } satisfies Requirements;

/** Its outcome depends on the container runtime as much as on the kubelet. */
export const RUNTIME = { labels: ["Runtime"] } satisfies Requirements;

/** NodeConformance and Smoke at once. */
export const CONFORMANCE_SMOKE = { labels: [...CONFORMANCE.labels, ...SMOKE.labels] } satisfies Requirements;
