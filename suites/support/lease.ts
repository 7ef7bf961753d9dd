import { eventually, expect, type StoredObject, type TestNode } from "nodeproof";
import { gapsBetween, secondsOf } from "./units.js";

export interface Lease {
  metadata: StoredObject["metadata"] & { ownerReferences?: { kind: string; name: string; uid: string }[] };
  spec: { holderIdentity?: string; leaseDurationSeconds?: number; renewTime?: string };
}

export function leasePath(node: TestNode): string {
  return `/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/${node.name}`;
}

export function leaseOf(node: TestNode): Promise<Lease> {
  return node.api.get(leasePath(node));
}

/** Waits for this many further renewals, and returns the seconds before each by the kubelet's own clock. */
export async function untilRenewed(node: TestNode, count: number): Promise<number[]> {
  const { spec } = await leaseOf(node);
  const times = [secondsOf(spec.renewTime)];
  const renewed = async (): Promise<void> => {
    const time = secondsOf((await leaseOf(node)).spec.renewTime);
    if (time > Math.max(...times)) times.push(time);
    expect(times.length - 1, "its renewals").to.be.at.least(count);
  };
  await eventually("the lease is renewed", renewed, { within: count * (spec.leaseDurationSeconds ?? 40) });
  return gapsBetween(times);
}
