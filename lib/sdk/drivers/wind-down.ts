// A driver must outlive its pods: without it the kubelet could never remove them.
import { expect } from "chai";
import { debtsOf, usesOf, type DriverCall } from "../../invariants/drivers/history.js";
import type { Pod } from "../../kube/objects.js";
import { forgetDrivers, removeDriverFiles } from "../../kubelet/driver-leftovers.js";
import { check } from "../checks/check.js";
import { isFailure } from "../declare/failures.js";
import type { TestNode } from "../handles/test-node.js";
import { eventually } from "../waits/waits.js";
import type { DriverRecord } from "./record.js";

/** The kubelet looks at its volumes ten times a second, and at its pods' ends every two seconds. */
const VOLUME_SECONDS = 20;
/** It doubles the pause after each failure, so it pauses as long as it has been failing, up to this. */
const LONGEST_BACK_OFF_SECONDS = 122;
/** It looks for the claims of pods that have vanished once a minute. */
const CLAIM_SECONDS = 80;
const WIND_DOWN_SECONDS = 480;

const PODS_WITH_PROCESSES = `
  cgroups=$(for process in /proc/[0-9]*; do [ ! -e "$process/exe" ] || echo "$process/cgroup"; done | xargs cat 2>/dev/null | tr _ -)
  for uid; do case $cgroups in *"$uid"*) echo "$uid" ;; esac; done`;

const now = (): number => Date.now() / 1000;

/** Those that it has not been found to leave undone already. */
function openDebts(record: DriverRecord): DriverCall[] {
  return debtsOf(record.history()).filter(({ arrivedAt }) => arrivedAt > (record.restedAt ?? 0));
}

/** Waits until the kubelet has undone all that a driver did, and records it for the invariants if it does not. */
export async function untilUndone(record: DriverRecord): Promise<void> {
  const backOff = Math.min(LONGEST_BACK_OFF_SECONDS, now() - (record.troubledSince() ?? now()));
  const within = record.kind === "DRA" ? CLAIM_SECONDS : VOLUME_SECONDS + backOff;
  const isUndone = (): void => {
    const methods = [...new Set(openDebts(record).map(({ method }) => method))].toSorted();
    check("what is not undone", methods.join(", ") || "nothing", (it) => it.to.equal("nothing"));
  };
  try {
    await eventually(`the kubelet has undone all that the ${record.kind} driver did`, isUndone, { within });
  } catch (error) {
    if (isFailure(error)) record.restedAt = now();
    throw error;
  }
}

/** Waits until these pods have no process left, which their status may not show while a driver keeps the kubelet waiting. */
export async function untilStopped(node: TestNode, uids: string[]): Promise<void> {
  await eventually("the pods of the driver have stopped", async () =>
    expect(await node.sh(PODS_WITH_PROCESSES, ...uids), "those with processes").to.equal(""),
  );
}

async function podsOf(node: TestNode, records: DriverRecord[]): Promise<Pod[]> {
  const lists = await Promise.all([
    node.api.list<Pod>(`/api/v1/pods?fieldSelector=spec.nodeName%3D${node.name}`),
    node.api.list<Pod>(`/api/v1/namespaces/${node.namespace}/pods?fieldSelector=spec.nodeName%3D`),
  ]);
  const histories = records.map((record) => record.history());
  return lists.flat().filter((pod) => histories.some((history) => usesOf(history, pod).length > 0));
}

/** Deletes the drivers' pods, and gives the kubelet its time. It tells whether the kubelet has let go of everything. */
async function rest(node: TestNode, records: DriverRecord[]): Promise<boolean> {
  const pods = await podsOf(node, records);
  if (pods.length > 0 || records.some((record) => openDebts(record).length > 0)) {
    if (!(await node.sh("pgrep --exact --runstates R,S,D kubelet || true"))) await node.kubelet.kill();
    for (const revive of records.flatMap(({ revivals }) => revivals)) await revive();
  }
  for (const { metadata: { namespace, name } = {} } of pods)
    await node.api.delete(`/api/v1/namespaces/${namespace}/pods/${name}`, 1);
  await untilStopped(
    node,
    pods.map(({ metadata }) => metadata?.uid ?? ""),
  );

  // What is left undone is a breach of an invariant, and no fault of the spec.
  const undone = (): Promise<unknown> =>
    Promise.all(
      records.map((record) => untilUndone(record).catch((error: Error) => isFailure(error) || Promise.reject(error))),
    );
  const isClean = (): boolean => records.every((record) => debtsOf(record.history()).length === 0);
  await undone();
  if (!isClean()) return false;
  await eventually("the pods of the drivers are gone", async () =>
    expect((await podsOf(node, records)).map(({ metadata }) => metadata?.name)).to.deep.equal([]),
  );
  // A call that was on its way may have been carried out meanwhile.
  await undone();
  for (const record of records) record.restedAt = now();
  return isClean();
}

/**
 * Has all drivers of the spec wound down after it, before any socket that is open by now is closed. A pod may use
 * several, so the first of these steps to run does it for all.
 */
export function deferWindDown(node: TestNode, all: DriverRecord[]): void {
  const windDown = async (): Promise<void> => {
    const records = all.filter(({ isWoundDown, kind }) => !isWoundDown && kind !== "device plugin");
    if (records.length === 0) return;
    for (const record of records) record.isWoundDown = true;
    let isClean = false;
    try {
      isClean = await rest(node, records);
    } finally {
      if (!isClean) {
        const pods = await podsOf(node, records);
        await node.kubelet.stop();
        for (const { metadata: { namespace, name } = {} } of pods)
          await node.api.delete(`/api/v1/namespaces/${namespace}/pods/${name}`, 0);
        await forgetDrivers(node);
        await node.kubelet.start();
      }
    }
  };
  node.defer(Object.assign(windDown, { seconds: WIND_DOWN_SECONDS }));
}

/** Has a driver's files removed after the spec, once all that is deferred later is done. */
export function deferRemoval(node: TestNode, name: string): void {
  node.defer(() => removeDriverFiles(node, [name]));
}
