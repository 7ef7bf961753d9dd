import { isPlainObject, type PlainObject } from "../../../base/objects.js";
import { compareConfig } from "../../../parse/config-compare.js";
import { labelsOf, type Requirements } from "../../../sdk/declare/requirements.js";

/** The feature gates that the spec has as labels, and that /configz shows to be off. */
export function closedGates(requirements: Requirements[], { featureGates }: PlainObject): string[] {
  return labelsOf(requirements).filter((label) => isPlainObject(featureGates) && featureGates[label] === false);
}

/** Why the spec is not for a kubelet with this /configz, if it is not. */
export function unmetSetting(requirements: Requirements[], configz: PlainObject): string | undefined {
  // A field that /configz leaves out has its default, which no switch that a spec assumes to be on has.
  const unmet = requirements
    .flatMap(({ assumes }) => compareConfig(assumes?.kubelet ?? {}, configz))
    .find(({ matches, asked, effective }) => !matches && (effective !== undefined || asked === true));
  if (unmet) {
    const { path, asked, effective = false } = unmet;
    return `assumes ${path.join(".")}: ${JSON.stringify(asked)}, and this kubelet has ${JSON.stringify(effective)}`;
  }
  // A gate does not make conformance optional.
  const [gate] = labelsOf(requirements).includes("NodeConformance") ? [] : closedGates(requirements, configz);
  return gate && `tests the feature gate ${gate}, which this kubelet has off`;
}
