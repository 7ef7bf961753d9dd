import { tryExec } from "../lib/base/exec.js";
import type { Memory } from "./kubelet-facts-memory.js";

/** Flags that are not named after their field. A flag that stands for a field and finds none stops the script. */
const FIELD_OF_FLAG: Record<string, string> = {
  "anonymous-auth": "authentication.anonymous.enabled",
  "authentication-token-webhook": "authentication.webhook.enabled",
  "authentication-token-webhook-cache-ttl": "authentication.webhook.cacheTTL",
  "client-ca-file": "authentication.x509.clientCAFile",
  "contention-profiling": "enableContentionProfiling",
  "event-qps": "eventRecordQPS",
  "experimental-kernel-memcg-notification": "kernelMemcgNotification",
  "experimental-logging-sanitization": "logging.sanitization",
  "image-gc-high-threshold": "imageGCHighThresholdPercent",
  "image-gc-low-threshold": "imageGCLowThresholdPercent",
  "kube-api-content-type": "contentType",
  "log-flush-frequency": "logging.flushFrequency",
  "log-json-info-buffer-size": "logging.options.json.infoBufferSize",
  "log-json-split-stream": "logging.options.json.splitStream",
  "log-text-info-buffer-size": "logging.options.text.infoBufferSize",
  "log-text-split-stream": "logging.options.text.splitStream",
  "manifest-url": "staticPodURL",
  "manifest-url-header": "staticPodURLHeader",
  "minimum-image-ttl-duration": "imageMinimumGCAge",
  "pod-manifest-path": "staticPodPath",
  "pod-max-pids": "podPidsLimit",
  "registry-qps": "registryPullQPS",
  "reserved-cpus": "reservedSystemCPUs",
  "rotate-server-certificates": "serverTLSBootstrap",
  v: "logging.verbosity",
  vmodule: "logging.vmodule",
};

const bare = (name: string): string => name.toLowerCase().replace(/[.-]/g, "");

/** The names in all that is shaped like a pflag.Flag: a name, a shorthand, a usage text and a value. */
function flagLikeNames(memory: Memory): Set<string> {
  const shaped = memory.scan(
    (bytes, at) =>
      bytes[at + 8]! > 1 &&
      bytes.readUInt32LE(at + 24) <= 1 &&
      bytes[at + 40]! > 0 &&
      bytes.readUInt32LE(at + 44) === 0,
  );
  const names = [...shaped]
    .filter((at) => memory.word(at + 48) > 0 && memory.word(at + 56) > 0)
    .filter((at) => /^[ -~]+ [ -~]+$/.test(memory.bytes(memory.word(at + 32), 24).toString()))
    .map((at) => memory.string(at)?.replaceAll("_", "-") ?? "");
  return new Set(names.filter((name) => /^[a-z][a-z0-9-]+$/.test(name)));
}

/** Every flag that the kubelet accepts, as its type and then the field that it overrides, if any. */
export async function readFlags(
  kubelet: string,
  memory: Memory,
  help: string,
  fields: string[],
): Promise<Record<string, string>> {
  const flags = new Map<string, string>();
  for (const [, name = "", type = "bool", usage = ""] of help.matchAll(
    /^ {2}(?:-\w,| {3}) --([\w-]+)(?: (\S+))?(.*)/gm,
  )) {
    const field = fields.find((path) => path === FIELD_OF_FLAG[name] || bare(path) === bare(name));
    if (!field && usage.includes("should be set via the config file")) throw new Error(`no field for --${name}`);
    const plainType = /^(bool|duration|u?int\d*|float\d*)\b/.exec(type)?.[1] ?? "string";
    flags.set(name.replaceAll("_", "-"), field ? `${plainType} ${field}` : plainType);
  }
  // Help leaves out some deprecated flags, so the kubelet is asked about every other name that may be one.
  for (const name of flagLikeNames(memory)) {
    if (flags.has(name)) continue;
    const { stdout, stderr } = await tryExec(kubelet, ["--version", `--${name}=1`]);
    if (!`${stdout}${stderr}`.includes("unknown flag")) flags.set(name, "string");
  }
  return Object.fromEntries(flags);
}
