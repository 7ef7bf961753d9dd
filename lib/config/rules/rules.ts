import type { PlainObject } from "../../base/objects.js";
import type { KubernetesVersion } from "../../model/version.js";
import type { Diagnostic } from "../diagnostic.js";
import { KubeletView } from "./kubelet-view.js";
import type { Setting } from "../plan/plan.js";
import { checkEviction } from "./eviction.js";
import { checkGates } from "./gates.js";
import { checkNeeds } from "./needs.js";
import { checkValues } from "./values.js";

/** Judges the whole configuration of one kubelet. The settings say where in the file each value comes from. */
export function checkKubelet(config: PlainObject, settings: Setting[], version: KubernetesVersion): Diagnostic[] {
  const view = new KubeletView(config, settings, version);
  for (const check of [checkValues, checkEviction, checkGates, checkNeeds]) check(view);
  return view.diagnostics;
}
