// What the catalogue of known bugs says of a result that was matched to one.
import type { CaseResult } from "../../model/results.js";
import { KubernetesVersion } from "../../model/version.js";
import { type KnownBug, readKnownBugs } from "../../runner/schedule/known-bugs.js";

type Matched = Pick<CaseResult, "knownBug">;

let catalogue: KnownBug[] | undefined;

function entriesOf({ knownBug }: Matched): KnownBug[] {
  return knownBug ? (catalogue ??= readKnownBugs()).filter(({ link }) => link === knownBug.link) : [];
}

export function isCatalogued(result: Matched): boolean {
  return entriesOf(result).length > 0;
}

/** A spec that met an intermittent bug can pass, so it must not fail for good. */
export function isIntermittent(result: Matched): boolean {
  return entriesOf(result).some(({ intermittent }) => intermittent);
}

/** Whether a kubelet of this version has the bug too, whether or not its run met it. */
export function isKnownOn(version: string, result: Matched): boolean {
  return entriesOf(result).some(({ versions }) => KubernetesVersion.parse(version)?.is(versions));
}
