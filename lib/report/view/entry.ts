// A result, and the history that it is a part of. Each refers to the other.
import type { CaseResult, Run } from "../../model/results.js";
import type { Night } from "../nights/nights.js";

/** A result in its place in a report. */
export interface Entry {
  /** Unique within the report. */
  index: number;
  run: Run;
  result: CaseResult;
  /** The kubelet that it is about: the version that ran, and whatever else tells it from the report's other ones. */
  column: string;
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
  detail: string;
}
