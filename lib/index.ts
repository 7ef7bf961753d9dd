// The public API. Each name has a doc comment, and is in docs/writing-specs.md.

/** The `expect` of chai. */
export { expect } from "chai";

// Declaring specs
export { requiring, useNode } from "./sdk/declare/declare.js";
export type { Requirements } from "./sdk/declare/requirements.js";
export type { KubeletSettings } from "./kubelet/settings.js";
export type { Access } from "./model/access.js";

// Checks and waits
export { check, checkEach } from "./sdk/checks/check.js";
export { readContract, type Contract } from "./sdk/checks/contract.js";
export { present } from "./sdk/checks/present.js";
export { replay } from "./sdk/scenario/replay.js";
export { consistently } from "./sdk/waits/holds.js";
export { expectIncrease, type Increase } from "./sdk/waits/increase.js";
export { promptly } from "./sdk/waits/promises.js";
export { eventually } from "./sdk/waits/waits.js";
export type { Step } from "./model/scenario.js";

// Manifests, and commands for their containers
export {
  AWAIT_IDLE,
  awaitFile,
  fillMemory,
  holdMemory,
  logBytes,
  OUTLIVE_START,
  writeBytes,
} from "./sdk/workloads/commands.js";
export { busyPod, loggingPod, restartingPod, sidecar, uniqueName } from "./sdk/workloads/manifests.js";
export { pods, type PodOptions, type Resources } from "./sdk/workloads/pods.js";

// What a pod does
export { statusIn } from "./kube/statuses.js";
export { journaled, journaledPod, type JournaledContainer, type ProbePlan } from "./sdk/journal/containers.js";
export { occurrences } from "./sdk/workloads/events.js";
export { followLog, type FollowedLog } from "./sdk/workloads/followed-log.js";
export { endContainer, firstExit, isReady, restartContainer } from "./sdk/workloads/pod-states.js";
export { probesOf, switchedProbe, type ProbeSwitches } from "./sdk/workloads/probes.js";
export { runWitness, witness, type Witness } from "./sdk/workloads/witness.js";
export type { Actions } from "./sdk/journal/actions.js";
export type { Journal } from "./sdk/journal/journal.js";

// On the node
export {
  containerCgroup,
  findPodCgroup,
  loggedCgroup,
  nodeCgroup,
  podCgroup,
  PRINT_CGROUP,
  qosCgroup,
  type QosClass,
} from "./sdk/node/cgroups.js";
export { forwardSocket, serveSocket, type OpenSocket } from "./sdk/node/sockets.js";
export { claimLocalVolume } from "./sdk/workloads/local-volume.js";
export {
  allocatableOf,
  capacityOf,
  containersWith,
  nodeTime,
  untilContainersWith,
} from "./sdk/workloads/node-readings.js";
export { DISK_BYTES, DISK_INODES, NODE_MEMORY, PIDS, POD_MEMORY, type Pressure } from "./sdk/workloads/pressure.js";
export { writeStaticPod, type StaticPod } from "./sdk/workloads/static-pod.js";
export type { Cgroup } from "./parse/cgroup.js";

// Relays
export { relayApiServer, type ApiRelay } from "./sdk/relays/api-server.js";
export { relayRuntime, type RuntimeRelay, type RuntimeRequest } from "./sdk/relays/runtime.js";
export type { ApiRequest } from "./sdk/relays/api-request.js";

// Drivers, and the faults of their calls
export { CsiDriver, type CsiOptions } from "./sdk/drivers/csi/driver.js";
export { DevicePlugin, type Device, type DevicePluginOptions } from "./sdk/drivers/device-plugin.js";
export { DraDriver, type DraOptions } from "./sdk/drivers/dra/driver.js";
export { driverSpecs } from "./sdk/drivers/driver-specs.js";
export { podResourcesClient, type KubeletClient } from "./sdk/drivers/grpc/client.js";
export type { Call, Calls, InjectedFault } from "./sdk/drivers/calls.js";
export type { CsiRequest } from "./sdk/drivers/csi/protocol.js";
export type { Fault } from "./sdk/drivers/faults.js";

// Parsers
export { parseCpuSet } from "./parse/cpuset.js";
export { parseDuration } from "./parse/duration.js";
export { parseQuantity } from "./parse/quantity.js";

// The node, its pods, and what their members take and give
export type { KubeApi, PatchType } from "./kube/api.js";
export type {
  Container,
  ContainerStatus,
  KubeEvent,
  NodeCondition,
  NodeObject,
  Pod,
  PodSpec,
  StoredObject,
} from "./kube/objects.js";
export type { MetricsEndpoint } from "./kubelet/endpoints.js";
export type { Labels, Scrape } from "./kubelet/scrape.js";
export type {
  ContainerStats,
  CpuStats,
  FsStats,
  InterfaceStats,
  MemoryStats,
  NetworkStats,
  NodeStats,
  PodStats,
  Summary,
  SwapStats,
  VolumeStats,
} from "./kubelet/summary.js";
export type { Measure } from "./model/cost.js";
export type { KubernetesVersion } from "./model/version.js";
export type { Takeover } from "./model/sides.js";
export type { MetricFamily, Sample } from "./parse/prometheus.js";
export type { Registry, RegistryCredentials, RegistryOptions } from "./providers/registry.js";
export type { Component } from "./sdk/handles/component.js";
export type { History } from "./sdk/handles/history.js";
export type { SubmitOptions } from "./sdk/handles/prepare-pod.js";
export type { Side, Sides } from "./sdk/handles/sides.js";
export type { SignalPlot } from "./sdk/handles/signal-plot.js";
export type { TestNode } from "./sdk/handles/test-node.js";
export type { LogOptions, TestPod } from "./sdk/handles/test-pod.js";
