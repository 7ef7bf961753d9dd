import { parse } from "yaml";
import type { PlainObject } from "../../base/objects.js";
import { readRuntimeConfig } from "../../providers/kind/node/runtime.js";
import type { KindNodeAccess } from "../../providers/kind/node/node-container.js";
import { saveEvidence, type EvidenceFolder } from "../../base/evidence-folder.js";
import { CONFIG_FILE } from "../../kubelet/node-files.js";
import type { KubernetesVersion } from "../../model/version.js";
import { valueAt } from "../../config/paths.js";
import { complaintsIn } from "./dropped.js";
import {
  fieldsHidingConfigz,
  foreignFields,
  replacingThresholds,
  withoutOverrides,
  type Overrides,
} from "../../config/overrides.js";
import type { ConfigPlan } from "../../config/plan/plan.js";
import { parseCommandLine, type Observation } from "./proof.js";

/** Restarts a kubelet with a change to its config file, and returns what had to be left out of that. */
export async function applyChange(
  { shell, control, endpoints }: KindNodeAccess,
  change: PlainObject,
  form: ConfigPlan["form"],
): Promise<Overrides> {
  const overrides = fieldsHidingConfigz(change);
  let kubelet = change;
  if (form === "kubelet") {
    const effective = await endpoints.configz();
    for (const [field, reason] of await foreignFields(change, shell, effective)) overrides.set(field, reason);
    kubelet = replacingThresholds(change, effective);
  }
  await control.apply({ kubelet: withoutOverrides(kubelet, overrides) }, { prove: false });
  return overrides;
}

export async function observe(
  { api, shell, control, endpoints }: KindNodeAccess,
  known: { version: KubernetesVersion; overrides: Overrides },
  evidence: EvidenceFolder,
): Promise<Observation> {
  const [effective, file, commandLine, node, journal, runtime] = await Promise.all([
    endpoints.configz(),
    shell.readFile(CONFIG_FILE),
    control.service.commandLine(),
    api.get<PlainObject>(`/api/v1/nodes/${endpoints.name}`),
    control.service.journal(),
    readRuntimeConfig(shell),
  ]);
  const artifacts = await saveEvidence(evidence, {
    "configz.json": () => ({ ...effective, staticPodURLHeader: undefined }),
    "command-line.txt": () => commandLine.replace(/^(--manifest-url-header)=.*/gm, "$1"),
    "kubelet.log": () => journal,
  });
  const labels = (valueAt(node, ["metadata", "labels"]) ?? {}) as Record<string, string>;
  return {
    ...known,
    effective,
    file: parse(file) as PlainObject,
    flags: parseCommandLine(commandLine),
    labels,
    complaints: complaintsIn(journal),
    runtimeDriver: runtime.cgroupDriver,
    artifacts,
  };
}
