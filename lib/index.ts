export { expect } from "chai";

export { check, checkEach } from "./sdk/checks/check.js";
export { readContract, type Contract } from "./sdk/checks/contract.js";
export { requiring, useNode } from "./sdk/declare/declare.js";
export { expectIncrease, type Increase } from "./sdk/waits/increase.js";
export { claimLocalVolume } from "./sdk/workloads/local-volume.js";
export { pods, type PodOptions, type Resources } from "./sdk/workloads/pods.js";
export { replay } from "./sdk/scenario/replay.js";
export { present } from "./sdk/checks/present.js";
export { consistently } from "./sdk/waits/holds.js";
export { promptly } from "./sdk/waits/promises.js";
export { eventually } from "./sdk/waits/waits.js";
export * from "./sdk/node/cgroups.js";
export * from "./sdk/node/sockets.js";
export * from "./sdk/workloads/index.js";

export { parseCpuSet } from "./parse/cpuset.js";
export { parseDuration } from "./parse/duration.js";
export { parseQuantity } from "./parse/quantity.js";

export type { Registry, RegistryCredentials, RegistryOptions } from "./providers/registry.js";
export type { KubeApi, PatchType } from "./kube/api.js";
export type { Access } from "./model/access.js";
export type { Step } from "./model/scenario.js";
export type { SubmitOptions } from "./sdk/handles/prepare-pod.js";
export type { MetricsEndpoint } from "./kubelet/endpoints.js";
export type * from "./kube/objects.js";
export type { Labels, Scrape } from "./kubelet/scrape.js";
export type { KubeletSettings } from "./kubelet/settings.js";
export type * from "./kubelet/summary.js";
export type { KubernetesVersion } from "./model/version.js";
export type { MetricFamily, Sample } from "./parse/prometheus.js";
export type { Component } from "./sdk/handles/component.js";
export type { History } from "./sdk/handles/history.js";
export type { Requirements } from "./sdk/declare/requirements.js";
export type { SignalPlot } from "./sdk/handles/signal-plot.js";
export type { TestNode } from "./sdk/handles/test-node.js";
export type { LogOptions, TestPod } from "./sdk/handles/test-pod.js";
