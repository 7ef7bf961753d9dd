import { isDeepStrictEqual } from "node:util";
import { mergePatch, type PlainObject } from "../../base/objects.js";
import type { KubernetesVersion } from "../../model/version.js";
import { checkShape } from "../checks/shape.js";
import { startsWith } from "../paths.js";
import { factsOf } from "../facts/facts.js";
import type { UserFile } from "../read/file-forms.js";
import { showPath, type Diagnostic } from "../diagnostic.js";
import { aboutFlag } from "../facts/flags.js";
import { KUBELET_API_VERSION } from "../kind/defaults.js";
import type { Located } from "../read/located.js";
import { fieldSettings, type ConfigPlan, type Setting } from "./plan.js";
import { checkKubelet } from "../rules/rules.js";

/** Finds unknown fields and wrong types in a KubeletConfiguration, or in a patch of one. */
export function checkKubeletShape(config: Located, version: KubernetesVersion): Diagnostic[] {
  const elsewhere = (key: string): string | undefined => {
    const flag = key.replace(/([a-z])([A-Z])/g, "$1-$2").toLowerCase();
    const { type, field } = aboutFlag(flag, version);
    if (field) return `Did you mean ${field.join(".")}?`;
    return type && `That is only a flag: set ${flag} in kubeadm's nodeRegistration.kubeletExtraArgs.`;
  };
  return checkShape(config, { facts: factsOf("KubeletConfiguration", version), unknownField: "error", elsewhere });
}

function checkHeader(config: Located, isConfigz: boolean): Diagnostic[] {
  return Object.entries({ kind: "KubeletConfiguration", apiVersion: KUBELET_API_VERSION }).flatMap<Diagnostic>(
    ([key, right]) => {
      const [at, fix] = [config.at(key), `Write ${key}: ${right}.`];
      if (at)
        return at.value === right
          ? []
          : [{ severity: "fatal", at, message: `the kubelet reads only ${key}: ${right}`, fix }];
      const message = `there is no ${key}, without which a kubelet refuses the file itself`;
      return isConfigz ? [] : [{ severity: "warning", at: config.start(), message, fix }];
    },
  );
}

/** Puts settings over earlier ones. It is worth a warning where one of equal standing is lost. */
export function overlay(earlier: Setting[], later: Setting[], diagnostics?: Diagnostic[]): Setting[] {
  const kept = earlier.filter((old) => {
    const winner = later.find(({ form, path, asked }) => {
      const replaces = startsWith(old.path, path) && (old.path.length === path.length || !isDeepStrictEqual(asked, {}));
      return form === old.form && (replaces || startsWith(path, old.path));
    });
    if (winner && !isDeepStrictEqual(winner.asked, old.asked) && !isDeepStrictEqual(old.asked, {})) {
      const message = `${showPath(old.path)} is set again on line ${winner.at.line}, which wins`;
      diagnostics?.push({ severity: "warning", at: old.at, message, fix: "Keep one." });
    }
    return !winner;
  });
  return [...kept, ...later];
}

/** A kubelet config is proven on the worker of a plain cluster. Several add up, as the kubelet's drop-in files do. */
export function planKubelet({ kubeletConfigs, isConfigz, budget }: UserFile, version: KubernetesVersion): ConfigPlan {
  for (const config of kubeletConfigs) budget.spendOnChecks(config);
  const diagnostics = kubeletConfigs.flatMap((one) => [
    ...checkHeader(one, isConfigz),
    ...checkKubeletShape(one, version),
  ]);
  const settings = kubeletConfigs.reduce<Setting[]>((all, one) => overlay(all, fieldSettings(one), diagnostics), []);
  const layers = kubeletConfigs.map((one) => one.without("kind", "apiVersion").value as PlainObject);
  const change = layers.reduce(mergePatch, {});
  return {
    form: "kubelet",
    version,
    diagnostics: [...diagnostics, ...checkKubelet(change, settings, version)],
    nodes: [{ name: "worker", settings, change }],
    given: {},
    clusterSettings: [],
    unproven: [],
    start: kubeletConfigs[0]!.start(),
    cluster: { nodes: [{ role: "control-plane" }, { role: "worker" }] },
  };
}
