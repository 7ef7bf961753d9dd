import { parse, TomlError } from "smol-toml";
import { valueAt } from "../paths.js";
import type { Diagnostic } from "../diagnostic.js";
import type { Located } from "../read/located.js";

/** Of the containerd config in node images. From 0.32 on, kind skips a patch that names another. */
const CONFIG_VERSION = 2;
const REGISTRY = ["plugins", "io.containerd.grpc.v1.cri", "registry"];

/** Finds containerd patches that kind or containerd would refuse. */
export function checkContainerdPatches(cluster: Located): Diagnostic[] {
  const diagnostics: Diagnostic[] = [];
  const patches = (cluster.at("containerdConfigPatches")?.items ?? []).flatMap((at) => {
    try {
      const patch = parse(at.textAt(), { integersAsBigInt: "asNeeded" });
      return [{ at, version: patch.version ?? CONFIG_VERSION, registry: valueAt(patch, REGISTRY) }];
    } catch (error) {
      if (!(error instanceof TomlError)) throw error;
      const firstLine = at.spelling?.firstLine;
      const line = firstLine && firstLine + Math.min(error.line, at.textAt().trimEnd().split("\n").length) - 1;
      const message = `kind refuses this containerd patch: ${error.message.split("\n")[0]}`;
      diagnostics.push({ severity: "fatal", at, line, message, fix: "Write TOML, with quotes around strings." });
      return [];
    }
  });
  const registries = patches.filter(({ version }) => version === CONFIG_VERSION);
  for (const { at } of registries.length > 0 ? [] : patches) {
    const message = `node images have a containerd config of version ${CONFIG_VERSION}, so kind 0.32 and later skip this patch`;
    diagnostics.push({ severity: "warning", at, message, fix: `Add a patch with version = ${CONFIG_VERSION}.` });
  }
  const mirrors = registries.find(({ registry }) => valueAt(registry, ["mirrors"]));
  if (mirrors && registries.some(({ registry }) => valueAt(registry, ["config_path"]))) {
    const message = "containerd refuses registry.mirrors together with registry.config_path";
    diagnostics.push({ severity: "fatal", at: mirrors.at, message, fix: "Remove one of the two." });
  }
  return diagnostics;
}
