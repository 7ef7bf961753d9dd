// A result, and the history that it is a part of. Each refers to the other.
import type { CaseResult, Run } from "../../model/results.js";
import { withoutRound } from "../../model/rounds.js";
import type { Night } from "../nights/nights.js";

/** A result in its place in a report. */
export interface Entry {
  /** Unique within the report. */
  index: number;
  run: Run;
  result: CaseResult;
  /** The version that ran, and whatever else tells its kubelet from the report's other ones. */
  ran: string;
  /** Its kubelet's name on the last night, by which that is followed through patches and builds. */
  kubelet: string;
  night: Night;
  /** The name of its night, if the report has several. */
  when?: string;
  /** Its spec's results on this kubelet, if there could be several. */
  history?: History;
}

/** One spec on one kubelet, over all nights and repeats. */
export interface History {
  title: string;
  kubelet: string;
  /** In order of time. */
  nights: SpecNight[];
  /** Whether its kubelet ran on more than one night. */
  isDated: boolean;
  standing?: Standing;
}

/** A spec's results in one night: several with --repeat. */
export interface SpecNight {
  name: string;
  entries: Entry[];
}

export interface Standing {
  kind: "failing" | "known-bug" | "flaky" | "fixed";
  /** Such as "failing since 2026-11-04". */
  label: string;
  /** The night on which it came to stand so. A flake has none. */
  since?: string;
  detail: string;
}

/** The same for all rounds of a spec. */
export function specIdOf({ result }: Entry): string {
  return withoutRound(result).id;
}
