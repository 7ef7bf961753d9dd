import { expect } from "chai";
import { debtsOf, type DriverCall, type DriverHistory } from "../../../lib/invariants/drivers/history.js";
import { DRIVER_INVARIANTS } from "../../../lib/invariants/drivers/rules.js";
import { driverBreachesIn } from "../../../lib/invariants/drivers/timeline.js";
import type { WatchedPod } from "../../../lib/invariants/history.js";
import { judgeDriver } from "../../../lib/invariants/judge.js";
import type { Pod } from "../../../lib/kube/objects.js";

type Story = [DriverHistory, WatchedPod[]];

/** The node's clock is ahead of the watch's, so that no rule can mix them up and pass. */
const AHEAD = 1000;

function call(
  step: DriverCall["step"],
  at: number,
  more: Partial<DriverCall> & { running?: string[] } = {},
): DriverCall {
  const { running = [], ...fields } = more;
  const where = step.includes("prepare")
    ? { resource: "ns/claim" }
    : { resource: "disk", target: step.includes("publish") ? "/pods/uid-a/disk/mount" : undefined };
  const times = { arrivedAt: at, doneAt: at + 0.1, endedAt: at + 0.2 };
  const looks = [{ nodeTime: AHEAD + at, containers: running }];
  return { step, method: step, ...where, ...times, outcome: "OK", looks, ...fields };
}

/** A pod with a volume and a claim, whose container has the pod's name as its id. */
function pod(name: string, startedAt: number, more: Partial<WatchedPod> = {}): WatchedPod {
  const state = { running: { startedAt: new Date((AHEAD + startedAt) * 1000).toISOString() } };
  const object = {
    metadata: { name, namespace: "ns", uid: `uid-${name}` },
    spec: {
      containers: [{ name: "main", volumeMounts: [{ name: "data", mountPath: "/data" }] }],
      volumes: [{ name: "data", persistentVolumeClaim: { claimName: "claim" } }],
      resourceClaims: [{ name: "widget", resourceClaimName: "claim" }],
    },
    status: { containerStatuses: [{ name: "main", containerID: `containerd://${name}`, state }] },
  } as Pod;
  return { states: [{ at: startedAt + 1, state: object }], ...more };
}

const driver = { name: "d", stages: true, templates: [], registeredAt: [0] };
const csi = (...calls: DriverCall[]): DriverHistory => ({
  ...driver,
  kind: "CSI",
  claims: { "ns/claim": "disk" },
  calls,
});
const dra = (...calls: DriverCall[]): DriverHistory => ({
  ...driver,
  kind: "DRA",
  claims: { "ns/claim": "ns/claim" },
  calls,
});
const rested = (history: DriverHistory): DriverHistory => ({ ...history, restedAt: 100 });
const LOST = { outcome: "DeadlineExceeded" };
const NOT_DONE = { doneAt: undefined, outcome: "Internal" };

/** By invariant and symptom, histories that break it if `bad`, and that otherwise differ in one point and keep it. */
const STORIES: Record<string, Record<string, (bad: boolean) => Story>> = {
  "staged-while-published": {
    "a lost answer of the stage": (bad) => [csi(call("stage", 1, bad ? LOST : {}), call("publish", 2)), []],
    "an unstage whose answer was lost": (bad) => [
      csi(call("stage", 1), call("unstage", 2, bad ? LOST : NOT_DONE), call("publish", 3)),
      [],
    ],
    "a failed unpublish": (bad) => [
      csi(call("stage", 1), call("publish", 2), call("unpublish", 3, bad ? NOT_DONE : {}), call("unstage", 4)),
      [],
    ],
  },
  "prepared-before-start": {
    "a lost answer": (bad) => [csi(call("stage", 0), call("publish", 1, bad ? LOST : {})), [pod("a", 5)]],
    "the volume of another pod": (bad) => [csi(call("stage", 0), call("publish", 1)), [pod(bad ? "b" : "a", 5)]],
    "a held answer": (bad) => [dra(call("prepare", 1, { endedAt: bad ? 9 : 4 })), [pod("a", 5)]],
    "a refused claim": (bad) => [dra(call("prepare", 1, bad ? { outcome: "refused" } : {})), [pod("a", 5)]],
    "an unprepared claim": (bad) => [dra(call("prepare", 1), call("unprepare", bad ? 3 : 7)), [pod("a", 5)]],
  },
  "nothing-taken-while-running": {
    "a volume": (bad) => [
      csi(call("stage", 0), call("publish", 1), call("unpublish", 9, { running: [bad ? "a" : "b"] })),
      [pod("a", 5), pod("b", 5)],
    ],
    "a shared claim": (bad) => [
      dra(call("prepare", 1), call("unprepare", 9, { running: [bad ? "b" : "sandbox"] })),
      [pod("a", 5), pod("b", 5)],
    ],
    "a pod that is removed by force only later": (bad) => [
      dra(call("prepare", 1), call("unprepare", 9, { running: ["a"] })),
      [pod("a", 5, { goneAt: bad ? 30 : 8 }), pod("b", 5)],
    ],
  },
  "everything-undone": {
    "an uncertain stage": (bad) => [rested(csi(call("stage", 1, bad ? LOST : { outcome: "Internal" }))), []],
    "a final error after a success": (bad) => [
      rested(csi(call("stage", 1, bad ? {} : LOST), call("stage", 2, NOT_DONE))),
      [],
    ],
    "a claim, after any error": (bad) => [
      rested(dra(call("prepare", 1, { outcome: "Internal" }), call("unprepare", 2, bad ? NOT_DONE : LOST))),
      [],
    ],
  },
};

describe("the invariant of drivers", () => {
  for (const { id, symptoms } of DRIVER_INVARIANTS) {
    for (const [about, story] of Object.entries(STORIES[id]!)) {
      it(`${id} tells a history that breaks it from one that keeps it, with ${about}`, () => {
        const breaches = driverBreachesIn([story(true)[0]], story(true)[1]).filter(({ invariant }) => invariant === id);
        const kept = judgeDriver(...story(false));

        expect(breaches).to.have.lengthOf(1);
        expect(symptoms[breaches[0]!.symptom]).to.have.members(Object.keys(breaches[0]!.facts));
        expect(breaches[0]!.timeline.map(({ witness }) => witness)).to.include.members(["driver", "breach"]);
        expect(kept.judged).to.include(id);
        expect(kept.breaches.map(({ invariant }) => invariant)).to.not.include(id);
      });
    }
  }

  it("about undoing judges nothing before the kubelet has had its time", () => {
    const history = csi(call("stage", 1));

    expect(debtsOf(history)).to.have.lengthOf(1);
    expect(judgeDriver(history, []).judged).to.not.include("everything-undone");
  });

  it("about taking tells a container that started while the call was held", () => {
    const looks = [[], ["b"]].map((containers) => ({ nodeTime: AHEAD + 9, containers }));
    const { breaches } = judgeDriver(dra(call("prepare", 1), call("unprepare", 3, { looks })), [pod("b", 5)]);

    expect(breaches.map(({ facts }) => facts.startedMeanwhile)).to.eql([true]);
  });

  it("about starts leaves out the pods of other drivers", () => {
    expect(judgeDriver({ ...dra(), claims: {} }, [pod("a", 5)]).judged).to.eql([]);
    expect(judgeDriver({ ...csi(), claims: {} }, [pod("a", 5)]).judged).to.eql([]);
  });
});
