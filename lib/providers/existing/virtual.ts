// Nodes that stand for no kubelet to test, by the marks that their makers give them.
import type { NodeObject } from "../../kube/objects.js";

/** A label, a taint or an annotation. One with no value counts whatever its value is. */
const MARKS: [key: string, value: string | undefined, what: string][] = [
  ["eks.amazonaws.com/compute-type", "fargate", "Fargate"],
  ["type", "virtual-kubelet", "Virtual Kubelet"],
  ["virtual-kubelet.io/provider", undefined, "Virtual Kubelet"],
  ["node-role.kubernetes.io/virtual-node", undefined, "a serverless pool"],
  ["node.kubernetes.io/instance-type", "eklet", "a serverless pool"],
  ["liqo.io/type", "virtual-node", "Liqo"],
  ["vcluster.loft.sh/fake-node", "true", "vCluster"],
  ["kwok.x-k8s.io/node", undefined, "KWOK"],
];

/** What a virtual node belongs to, if it is one. */
export function virtualKindOf({ metadata = {}, spec = {} }: NodeObject): string | undefined {
  const marks = [
    ...Object.entries({ ...metadata.annotations, ...metadata.labels }),
    ...(spec.taints ?? []).map(({ key, value }) => [key, value]),
  ];
  return MARKS.find(([key, value]) => marks.some((mark) => mark[0] === key && mark[1] === (value ?? mark[1])))?.[2];
}
