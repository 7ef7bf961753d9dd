import { parse, TomlError } from "smol-toml";
import { valueAt } from "./config-paths.js";
import type { Finding } from "./finding.js";
import type { Located } from "./located.js";

const REGISTRY = ["plugins", "io.containerd.grpc.v1.cri", "registry"];

/** Finds containerd patches that kind or containerd would refuse. */
export function checkContainerdPatches(cluster: Located): Finding[] {
  const findings: Finding[] = [];
  const registries = (cluster.at("containerdConfigPatches")?.items ?? []).flatMap((at) => {
    try {
      return [{ at, registry: valueAt(parse(at.textAt(), { integersAsBigInt: "asNeeded" }), REGISTRY) }];
    } catch (error) {
      if (!(error instanceof TomlError)) throw error;
      const firstLine = at.spelling?.firstLine;
      const line = firstLine && firstLine + Math.min(error.line, at.textAt().trimEnd().split("\n").length) - 1;
      const message = `kind refuses this containerd patch: ${error.message.split("\n")[0]}`;
      findings.push({ severity: "fatal", at, line, message, fix: "Write TOML, with quotes around strings." });
      return [];
    }
  });
  const mirrors = registries.find(({ registry }) => valueAt(registry, ["mirrors"]));
  if (mirrors && registries.some(({ registry }) => valueAt(registry, ["config_path"]))) {
    const message = "containerd refuses registry.mirrors together with registry.config_path";
    findings.push({ severity: "fatal", at: mirrors.at, message, fix: "Remove one of the two." });
  }
  return findings;
}
