// A mutant is a real kubelet from which one field is withheld. `npm run mutants` asks which spec notices.
import type { PlainObject } from "../base/objects.js";
import type { FieldPath } from "../base/field-path.js";

/** The CRI's methods that carry a sandbox's or a container's config. A field that one lacked, a later one would make good. */
export const MUTATED_METHODS: string[] = ["RunPodSandbox", "CreateContainer", "UpdateContainerResources"];

/** A field of the requests of one CRI method, by the numbers that lead to it. */
export interface CriPath {
  method: string;
  numbers: number[];
}

/** What is withheld while a spec runs. With nothing in it, the spec's inputs are only recorded. */
export interface Mutation {
  /** From the `spec` of each pod. */
  pod?: FieldPath[];
  /** From the kubelet's configuration. */
  kubelet?: FieldPath[];
  /** Even an empty list puts the relay before the runtime, for which the spec needs a node of its own. */
  cri?: CriPath[];
}

/** What a spec has given the kubelet, and the kubelet the runtime, before anything was withheld. */
export interface Inputs {
  pod: PlainObject[];
  kubelet: PlainObject[];
  cri: { method: string; base64: string }[];
  /** Whether the API server has refused a pod that lacked the field, so that no kubelet saw it. */
  isRefused: boolean;
}
