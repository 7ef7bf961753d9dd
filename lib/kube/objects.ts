import type * as k8s from "@kubernetes/client-node";

/** An API object as it is on the wire, where times are text. */
export type Wire<T> = T extends Date
  ? string
  : T extends (infer Item)[]
    ? Wire<Item>[]
    : T extends object
      ? { [Key in keyof T]: Wire<T[Key]> }
      : T;

export type Pod = Wire<k8s.V1Pod>;
export type PodSpec = Wire<k8s.V1PodSpec>;
export type Container = Wire<k8s.V1Container>;
export type ContainerStatus = Wire<k8s.V1ContainerStatus>;
export type NodeObject = Wire<k8s.V1Node>;
export type NodeCondition = Wire<k8s.V1NodeCondition>;
export type KubeEvent = Wire<k8s.CoreV1Event>;

/** Any object that the API server has stored. */
export interface StoredObject {
  metadata: { name: string; namespace?: string; uid: string; resourceVersion: string };
}
