import type { PlainObject } from "../base/objects.js";
import type { KubernetesVersion } from "../model/version.js";
import type { Finding } from "./finding.js";
import { KubeletView } from "./kubelet-view.js";
import type { Setting } from "./plan.js";
import { checkEviction } from "./rules-eviction.js";
import { checkGates } from "./rules-gates.js";
import { checkNeeds } from "./rules-needs.js";
import { checkValues } from "./rules-values.js";

/** Judges the whole configuration of one kubelet. The settings say where in the file each value comes from. */
export function checkKubelet(config: PlainObject, settings: Setting[], version: KubernetesVersion): Finding[] {
  const view = new KubeletView(config, settings, version);
  for (const check of [checkValues, checkEviction, checkGates, checkNeeds]) check(view);
  return view.findings;
}
