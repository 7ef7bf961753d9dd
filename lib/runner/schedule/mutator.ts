import type { Inputs, Mutation } from "../../model/mutation.js";
import type { JobResult } from "../lane-child/protocol.js";

/** A spec that has passed, and can be run again against a mutant. */
export interface Subject {
  title: string;
  seconds: number;
  inputs: Inputs;
  /** Its result is in no report. There is none once the run has stopped. */
  attempt: (mutation: Mutation) => Promise<JobResult | undefined>;
}

/** Gets the specs that have passed on a cluster, which lives until it has ended. */
export type Mutator = (subjects: Subject[]) => Promise<void>;
