import type * as k8s from "@kubernetes/client-node";

/** An API object as it is on the wire, where times are text. */
type Wire<T> = T extends Date
  ? string
  : T extends (infer Item)[]
    ? Wire<Item>[]
    : T extends object
      ? { [Key in keyof T]: Wire<T[Key]> }
      : T;

/** A v1 Pod. In this and the other API objects, times are text. */
export type Pod = Wire<k8s.V1Pod>;
/** The `spec` of a Pod. */
export type PodSpec = Wire<k8s.V1PodSpec>;
/** An app container, an init container or a sidecar in the spec of a Pod. */
export type Container = Wire<k8s.V1Container>;
/** What the status of a Pod says of one container. */
export type ContainerStatus = Wire<k8s.V1ContainerStatus>;
/** A v1 Node. */
export type NodeObject = Wire<k8s.V1Node>;
/** One of the conditions in the status of a Node. */
export type NodeCondition = Wire<k8s.V1NodeCondition>;
/** A v1 Event. */
export type KubeEvent = Wire<k8s.CoreV1Event>;

/** Any object that the API server has stored. */
export interface StoredObject {
  metadata: { name: string; namespace?: string; uid: string; resourceVersion: string };
}
