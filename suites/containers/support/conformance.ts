import { requiring, type Requirements } from "nodeproof";

/** Declares a spec of a behaviour that upstream labels NodeConformance. */
export function conformance(requirements: Requirements = {}): ReturnType<typeof requiring> {
  return requiring({ ...requirements, labels: ["NodeConformance", ...(requirements.labels ?? [])] });
}
