export { expect } from "chai";

export { check, checkEach } from "./spec/check.js";
export { readContract, type Contract } from "./spec/contract.js";
export { requiring, useNode } from "./spec/declare.js";
export { expectIncrease, type Increase } from "./spec/increase.js";
export { claimLocalVolume } from "./spec/local-volume.js";
export { pods, type PodOptions, type Resources } from "./spec/pods.js";
export { present } from "./spec/present.js";
export { consistently, eventually } from "./spec/waits.js";

export { parseCpuSet } from "./parse/cpuset.js";
export { parseDuration } from "./parse/duration.js";
export { parseQuantity } from "./parse/quantity.js";

export type { Registry } from "./cluster/registry.js";
export type { MetricsEndpoint } from "./kubelet/endpoints.js";
export type * from "./kubelet/objects.js";
export type { Labels, Scrape } from "./kubelet/scrape.js";
export type { KubeletSettings } from "./kubelet/settings.js";
export type * from "./kubelet/summary.js";
export type { KubernetesVersion } from "./model/version.js";
export type { MetricFamily, Sample } from "./parse/prometheus.js";
export type { Component } from "./spec/component.js";
export type { History } from "./spec/history.js";
export type { Requirements } from "./spec/requirements.js";
export type { SignalPlot } from "./spec/signal-plot.js";
export type { TestNode } from "./spec/test-node.js";
export type { TestPod } from "./spec/test-pod.js";
