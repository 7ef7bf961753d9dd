import { posix } from "node:path";
import { canonicalJson } from "../base/text.js";
import { parseCpuSet } from "./cpuset.js";
import { parseDuration } from "./duration.js";
import { tryParse } from "./error.js";
import { parseQuantity } from "./quantity.js";

// What the values of a KubeletConfiguration mean. Paths here leave out positions in lists.

const QUANTITIES =
  /^(kubeReserved|systemReserved|qosReserved|eviction(Hard|Soft|MinimumReclaim)|reservedMemory\.limits)\.|^containerLogMaxSize$|\.infoBufferSize$/;
const DURATIONS = /^evictionSoftGracePeriod\.|(Period|PeriodCriticalPods|Frequency|Timeout|TTL|GCAge|Interval)$/;
const FILES = /^(staticPodPath|tlsCertFile|tlsPrivateKeyFile|resolvConf|volumePluginDir|podLogsDir)$|\.clientCAFile$/;
const MAPS =
  /^(featureGates|staticPodURLHeader|(kube|system|qos)Reserved|eviction(Hard|Soft|SoftGracePeriod|MinimumReclaim)|\w+PolicyOptions|reservedMemory\.limits)\./;

/** Lists whose order means nothing. That of clusterDNS, for one, does. */
const SETS = new Set(
  `allowedUnsafeSysctls enforceNodeAllocatable preloadedImagesVerificationAllowlist registerWithTaints reservedMemory
  shutdownGracePeriodByPodPriority tlsCipherSuites`.split(/\s+/),
);

/** Fields in which the kubelet cannot tell a zero from an absent value, and so puts its default. */
const ZERO_MEANS_DEFAULT = new Set(
  `address authentication.webhook.cacheTTL authorization.mode authorization.webhook.cacheAuthorizedTTL
  authorization.webhook.cacheUnauthorizedTTL cgroupDriver configMapAndSecretChangeDetectionStrategy containerLogMaxSize
  containerRuntimeEndpoint contentType cpuManagerPolicy cpuManagerReconcilePeriod eventBurst
  evictionPressureTransitionPeriod fileCheckFrequency hairpinMode healthzBindAddress httpCheckFrequency imageMinimumGCAge
  imagePullCredentialsVerificationPolicy kubeAPIBurst logging.flushFrequency logging.format maxOpenFiles maxPods
  memoryManagerPolicy nodeLeaseDurationSeconds nodeStatusReportFrequency nodeStatusUpdateFrequency podLogsDir port
  registryBurst runtimeRequestTimeout streamingConnectionIdleTimeout syncFrequency topologyManagerPolicy
  topologyManagerScope volumePluginDir volumeStatsAggPeriod`.split(/\s+/),
);

function parseMeaning(path: string, value: string | number): unknown {
  const text = String(value);
  if (path === "reservedSystemCPUs") return parseCpuSet(text).join();
  // The one duration that may also be a count of nanoseconds.
  if (path === "logging.flushFrequency" && typeof value === "number") return value / 1e6;
  if (path === "podPidsLimit" && typeof value === "number") return Math.max(value, -1);
  if (QUANTITIES.test(path)) return text.endsWith("%") ? `${parseQuantity(text.slice(0, -1))}%` : parseQuantity(value);
  return DURATIONS.test(path) && typeof value === "string" ? parseDuration(value) : value;
}

export function isSet(path: string): boolean {
  return SETS.has(path);
}

/** A value in a form in which equal meanings are equal. */
export function meaningOf(path: string, value: unknown): unknown {
  if (Array.isArray(value) && isSet(path)) return [...new Set(value.map(canonicalJson))].sort();
  if (typeof value !== "string" && typeof value !== "number") return value;
  return tryParse(() => parseMeaning(path, value)) ?? value;
}

export function isZero(path: string, value: unknown): boolean {
  if (typeof value === "object" && value !== null) return Object.keys(value).length === 0;
  return !meaningOf(path, value);
}

/** Whether the value leaves the choice to the kubelet. */
export function asksForDefault(path: string, value: unknown): boolean {
  return value === null || (ZERO_MEANS_DEFAULT.has(path) && isZero(path, value));
}

/** /configz leaves out fields that are zero, but never an entry of a map. */
export function isMapEntry(path: string): boolean {
  return MAPS.test(path);
}

/** The kubelet resolves a relative file name against the folder of its config file. */
export function isResolvedFile(path: string, asked: unknown, effective: unknown): boolean {
  if (!FILES.test(path) || typeof asked !== "string" || typeof effective !== "string") return false;
  return asked !== "" && !posix.isAbsolute(asked) && effective.endsWith(posix.resolve("/", asked));
}
