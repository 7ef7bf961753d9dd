import { knownAround, type Facts } from "../facts/facts.js";
import { editsBetween, show, type Diagnostic } from "../diagnostic.js";
import type { Located } from "../read/located.js";

export interface NameQuery {
  /** The name as the facts have it. */
  name: string;
  /** Such as "field" or "feature gate". */
  noun: string;
  /** The name as the user knows it. */
  label?: string;
  at: Located;
  /** What an unknown name does to its reader. */
  severity: "fatal" | "error";
  /** A known name that may have been meant, and the advice if it takes more than "did you mean". */
  suggest: () => { meant?: string; fix?: string };
}

function wasBackportedPerhaps({ version }: Facts, firstMinor: number): boolean {
  const [inspected] = version ? knownAround(version) : [];
  return !!version && !!inspected && version.patch > inspected.patch && firstMinor > version.minor;
}

/** A release newer than all facts may bring a name that resembles an old one, as nftables did, or KMSv2. */
function isSlip({ version }: Facts, name: string, meant: string): boolean {
  const isBeyond = !!version && knownAround(version).at(-1)!.minor < version.minor;
  return isBeyond ? editsBetween(name, meant) <= 1 && !/\d/.test(name) : editsBetween(name, meant) <= 2;
}

/** Checks that a version has a field, gate or flag. Only what its binaries or its neighbours' prove is an error. */
export function checkName(facts: Facts, query: NameQuery): Diagnostic[] {
  const { name, noun, label = show(name), at, severity } = query;
  const sightings = facts.about(name);
  if (sightings.every(Boolean)) return [];
  const doubt = `${facts.owner} may lack the ${noun} ${label}`;
  if (sightings.some(Boolean)) {
    return [{ severity: "note", at, message: `${doubt}: only one of the inspected minors on either side has it` }];
  }
  const message = `${facts.owner} has no ${noun} ${label}${severity === "fatal" ? "" : ", and ignores it"}`;
  const certain = { severity, at, message, isUnknownName: facts.owner.startsWith("kubelet") };
  const [first, last] = facts.span(name) ?? [];
  if (first !== undefined && last !== undefined) {
    const fix =
      last < (facts.version?.minor ?? 0)
        ? `Remove it. It was last seen in 1.${last}.`
        : `Remove it, or use a version that has it. It was first seen in 1.${first}.`;
    // Gates, unlike fields and flags, are sometimes added to the patch releases of an older minor.
    if (noun !== "feature gate" || !wasBackportedPerhaps(facts, first)) return [{ ...certain, fix }];
    return [{ severity: "warning", at, message: `${doubt}: an earlier patch release has no such gate`, fix }];
  }
  const { meant, fix = meant ? `Did you mean ${meant}?` : "Remove it." } = query.suggest();
  const isTypo = meant !== undefined && isSlip(facts, name.split(".").at(-1)!, meant);
  if (facts.isInspected || isTypo) return [{ ...certain, fix }];
  return [{ severity: "warning", at, message: `${doubt}: no inspected minor has it`, fix: meant && fix }];
}
