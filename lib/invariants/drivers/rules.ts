// What the kubelet promises to CSI drivers, DRA drivers and device plugins about the order of its calls.
import type { WatchedPod } from "../history.js";
import { must, symptom, type Invariant, type Judgement } from "../invariant.js";
import { statusesIn } from "../../kube/statuses.js";
import { debtsOf, usersOf, type DriverCall, type DriverHistory } from "./history.js";

export interface DriverInvariant extends Invariant {
  /** Each judgement comes with the pod or the resource that it is about. */
  judge: (driver: DriverHistory, pods: WatchedPod[]) => Iterable<[subject: string, Judgement]>;
}

const CSI_LIFECYCLE = "https://github.com/container-storage-interface/spec/blob/v1.9.0/spec.md#volume-lifecycle";
const DRA_API = "https://github.com/kubernetes/kubelet/blob/v0.34.3/pkg/apis/dra/v1/api.proto";
/** The watch may tell of a pod's removal this much later than the kubelet learns of it. */
const WATCH_LAG_SECONDS = 5;

const THINGS = { CSI: "a volume", DRA: "a claim", "device plugin": "a device" };
const GIVING = ["publish", "prepare", "allocate"];
const TAKING = ["unpublish", "unprepare"];

/** Each run of a pod's containers, with its start in whole seconds of the node, and when the watch first showed it. */
function runsOf({ states }: WatchedPod): { name: string; id: string; startedAt: number; seenAt: number }[] {
  const runs = states.flatMap(({ at, state }) =>
    statusesIn(state).flatMap(({ name, containerID = "", state: { running, terminated } = {} }) => {
      const startedAt = Date.parse((running ?? terminated)?.startedAt ?? "") / 1000;
      return startedAt > 0 ? [{ name, id: containerID.replace(/^.*\//, ""), startedAt, seenAt: at }] : [];
    }),
  );
  return runs.filter((run, index) => runs.findIndex(({ id }) => id === run.id) === index);
}

const nodeTimeOf = ({ looks }: DriverCall): number | undefined => looks.at(-1)?.nodeTime;

/** Whether the kubelet has met the driver anew since a call, as it does after a restart of either. */
function hasRegisteredSince({ registeredAt }: DriverHistory, from: number, until: number): boolean {
  return registeredAt.some((at) => at > from && at < until);
}

export const DRIVER_INVARIANTS: DriverInvariant[] = [
  {
    id: "staged-while-published",
    title: "a volume is staged before it is published, and unstaged only after it is unpublished",
    promise: CSI_LIFECYCLE,
    symptoms: { "published-unstaged": ["wasStaged"], "unstaged-published": ["registeredAgain"] },
    *judge(driver) {
      const { stages, calls, claims } = driver;
      // An inline volume is never staged.
      const persistent = calls.filter(({ resource }) => Object.values(claims).includes(resource));
      for (const call of stages ? persistent : []) {
        const { step, resource, arrivedAt } = call;
        const earlier = persistent.filter((other) => other.resource === resource && other.arrivedAt < arrivedAt);
        if (step === "publish") {
          const staging = earlier.findLastIndex((other) => other.step === "stage" && other.outcome === "OK");
          const unstaging = earlier.findLastIndex((other) => other.step === "unstage" && other.doneAt !== undefined);
          const wasStaged = staging >= 0;
          const words = `a volume is published ${wasStaged ? "after it was unstaged" : "before it is staged"}`;
          yield [resource, must(staging > unstaging, arrivedAt, symptom("published-unstaged", words, { wasStaged }))];
        }
        if (step === "unstage") {
          const left = debtsOf(driver, arrivedAt).find((debt) => debt.step === "publish" && debt.resource === resource);
          const registeredAgain = hasRegisteredSince(driver, left?.arrivedAt ?? Infinity, arrivedAt);
          const wrong = symptom("unstaged-published", "a published volume is unstaged", { registeredAgain });
          yield [resource, must(!left, arrivedAt, wrong, left?.target)];
        }
      }
    },
  },
  {
    id: "prepared-before-start",
    title: "a container starts only once the drivers have confirmed its pod's volumes, claims and devices",
    promise: DRA_API,
    symptoms: { "started-unprepared": ["driver", "wasPrepared"] },
    *judge(driver, pods) {
      for (const pod of usersOf(driver, pods)) {
        for (const use of pod.uses) {
          const calls = driver.calls.filter(use.isOf);
          // A device plugin's devices go to one container, and earlier ones of the pod need none.
          const { containers = [], initContainers = [] } = pod.last.spec ?? {};
          const needsIt = (name: string): boolean =>
            driver.kind !== "device plugin" ||
            [...containers, ...initContainers].some((each) => each.name === name && each.resources?.limits?.[use.name]);
          for (const { name, startedAt, seenAt } of runsOf(pod).filter((run) => needsIt(run.name))) {
            const given = calls.findLastIndex(
              (call) =>
                GIVING.includes(call.step) &&
                call.outcome === "OK" &&
                (call.endedAt ?? Infinity) <= seenAt &&
                (nodeTimeOf(call) ?? 0) < startedAt + 1,
            );
            const taken = calls.findLastIndex(
              (call) => TAKING.includes(call.step) && call.doneAt && (nodeTimeOf(call) ?? Infinity) < startedAt,
            );
            const facts = { driver: driver.kind, wasPrepared: given >= 0 };
            const when = facts.wasPrepared ? "after its driver has undone" : "before its driver has confirmed";
            const wrong = symptom("started-unprepared", `a container starts ${when} ${THINGS[driver.kind]}`, facts);
            yield [pod.last.metadata?.name ?? "", must(given > taken, seenAt, wrong, `${name}, with ${use.name}`)];
          }
        }
      }
    },
  },
  {
    id: "nothing-taken-while-running",
    title: "no volume is unpublished and no claim is unprepared under a running container",
    promise: DRA_API,
    symptoms: { "taken-from-container": ["driver", "shared", "startedMeanwhile", "registeredAgain"] },
    *judge(driver, pods) {
      const users = usersOf(driver, pods);
      for (const call of driver.calls.filter(({ step, looks }) => TAKING.includes(step) && looks.length > 0)) {
        const sharing = users.filter(({ uses }) => uses.some(({ isOf }) => isOf(call)));
        for (const pod of sharing) {
          // Nothing is promised to a pod that was removed by force.
          const isForced = statusesIn(pod.last).some(({ state }) => state?.running);
          if (isForced && (pod.goneAt ?? Infinity) < call.arrivedAt + WATCH_LAG_SECONDS) continue;
          const run = runsOf(pod).find(({ id }) => call.looks.some(({ containers }) => containers.includes(id)));
          const facts = {
            driver: driver.kind,
            shared: sharing.length > 1,
            startedMeanwhile: !call.looks[0]?.containers.includes(run?.id ?? ""),
            registeredAgain: hasRegisteredSince(driver, run?.seenAt ?? Infinity, call.arrivedAt),
          };
          const what = driver.kind === "CSI" ? "a volume is unpublished" : "a claim is unprepared";
          const words = `${what} under a container that ${facts.startedMeanwhile ? "has started during that call" : "runs"}`;
          const wrong = symptom("taken-from-container", words, facts);
          yield [pod.last.metadata?.name ?? "", must(!run, call.doneAt ?? call.arrivedAt, wrong, run?.name)];
        }
      }
    },
  },
  {
    id: "everything-undone",
    title: "what a driver has staged, published or prepared is undone once its pods are gone",
    promise: CSI_LIFECYCLE,
    symptoms: { "not-undone": ["step", "outcome", "registeredAgain"] },
    isTimed: true,
    *judge(driver) {
      const { restedAt, calls } = driver;
      if (restedAt === undefined) return;
      const debts = debtsOf(driver, restedAt);
      for (const call of calls.filter(({ step }) => ["stage", "publish", "prepare"].includes(step))) {
        const { step, outcome, method, resource, arrivedAt } = call;
        const facts = { step, outcome, registeredAgain: hasRegisteredSince(driver, arrivedAt, restedAt) };
        const wrong = symptom("not-undone", `a ${method} that ended with ${outcome} is never undone`, facts);
        yield [resource, must(!debts.includes(call), restedAt, wrong, resource)];
      }
    },
  },
];
