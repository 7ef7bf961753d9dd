import { groupBy } from "../base/objects.js";
import type { Container, Pod } from "../kube/objects.js";
import { faultOf, type PodPlan, type Step } from "../model/scenario.js";
import { KEY_LABEL, type Act, type Entry, type History, type LiveInstance, type Look, type Seen } from "./history.js";
import { containersIn, isFinal, kindIn, statusIn, type ContainerKind } from "../kube/statuses.js";

/** A container's first line comes a little after the runtime has started it. */
export const FIRST_LINE_SECONDS = 3;

/** One run of one container, as its journal and the node saw it. */
export interface Instance {
  id: string;
  container: Container;
  kind: ContainerKind;
  sandbox: string;
  podUid: string;
  /** The files of earlier instances that it found in the emptyDir. */
  filesFound: number;
  entries: Entry[];
  sightings: (LiveInstance & { look: Look })[];
  startedAt: number;
  /** It ended between these two. Without the second, it still runs. */
  aliveUntil: number;
  deadBy?: number;
  /** It has none if it was killed. */
  exitCode?: number;
}

/** When an instance first wrote a line that begins so, or Infinity. */
export function timeOf({ entries }: Instance, ...beginnings: string[]): number {
  return entries.find(({ words }) => beginnings.some((beginning) => words.startsWith(beginning)))?.at ?? Infinity;
}

/** When the kubelet began to stop it, or Infinity. */
export function stoppedAt(instance: Instance): number {
  return timeOf(instance, "preStop begins", "gets SIGTERM");
}

export function isAlive(instance: Instance): boolean {
  return instance.deadBy === undefined;
}

function instanceOf(manifest: Pod, entries: Entry[], looks: Look[]): Instance[] {
  const start = entries.find(({ words }) => words.startsWith("starts "));
  const container = containersIn(manifest).find(({ name }) => name === start?.container);
  if (!start || !container) return [];
  const [, sandbox = "", podUid = "", files] = start.words.split(" ");
  const id = start.instance;
  const sightings = looks.flatMap((look) =>
    look.instances.filter(({ instance }) => instance === id).map((live) => ({ ...live, look })),
  );
  const exit = entries.find(({ words }) => words.startsWith("exits "));
  const lastSign = Math.max(entries.at(-1)!.at, sightings.at(-1)?.look.at ?? 0);
  return [
    {
      id,
      container,
      kind: kindIn(manifest, container.name),
      sandbox,
      podUid,
      filesFound: Number(files),
      entries,
      sightings,
      startedAt: Number(id),
      aliveUntil: exit?.at ?? lastSign,
      deadBy: exit?.at ?? looks.find(({ at }) => at > lastSign)?.endedAt,
      exitCode: exit && Number(exit.words.split(" ")[1]),
    },
  ];
}

/** All that the witnesses know of one pod that a scenario created. */
export class Life {
  readonly key: string;
  readonly plan: PodPlan;
  readonly manifest: Pod;
  readonly createdAt: number;
  /** For a static pod, those of its mirrors. */
  readonly states: Seen<Pod>[];
  readonly goneAt: number | undefined;
  /** In the order of their starts. */
  readonly instances: Instance[];
  private readonly history: History;

  constructor(history: History, creation: Act, plan: PodPlan) {
    this.history = history;
    this.key = creation.pod ?? "";
    this.plan = plan;
    this.manifest = creation.manifest ?? {};
    this.createdAt = creation.at;
    const watched = history.pods.filter(({ states }) => states[0]?.state.metadata?.labels?.[KEY_LABEL] === this.key);
    this.states = watched.flatMap(({ states }) => states);
    this.goneAt = watched.at(-1)?.goneAt;
    const entries = history.journal.filter(({ pod }) => pod === this.key);
    this.instances = [...groupBy(entries, ({ instance }) => instance).values()]
      .flatMap((own) => instanceOf(this.manifest, own, history.looks))
      .sort((a, b) => a.startedAt - b.startedAt);
  }

  get policy(): string {
    return this.manifest.spec?.restartPolicy ?? "Always";
  }

  get graceSeconds(): number {
    return this.manifest.spec?.terminationGracePeriodSeconds ?? 30;
  }

  /** Its last state, unless it is gone. */
  get latest(): Pod | undefined {
    return this.goneAt === undefined ? this.states.at(-1)?.state : undefined;
  }

  /** When it was first deleted, or Infinity. */
  get deletedAt(): number {
    return this.acts("delete")[0]?.at ?? Infinity;
  }

  /** When its activeDeadlineSeconds are up at the earliest, or Infinity. */
  get deadlineAt(): number {
    return this.createdAt + (this.manifest.spec?.activeDeadlineSeconds ?? Infinity);
  }

  /** A static pod that was removed and put back has one UID for both of its lives. */
  get wasRestored(): boolean {
    return this.acts("restore the manifest").length > 0;
  }

  get isWanted(): boolean {
    return this.acts("delete", "restore the manifest").at(-1)?.step.do !== "delete";
  }

  /** Whether the kubelet has all that it needs to run it. */
  get shouldRun(): boolean {
    const change = this.acts("edit the source", "delete the source").at(-1)?.step.do;
    const lacksSource = change ? change === "delete the source" : this.plan.volume === "missing";
    return this.isWanted && !lacksSource && !isFinal(this.latest);
  }

  acts(...actions: Step["do"][]): Act[] {
    return this.history.acts.filter(({ pod, step }) => pod === this.key && actions.includes(step.do));
  }

  instancesOf(name: string): Instance[] {
    return this.instances.filter(({ container }) => container.name === name);
  }

  /** When the API first showed an instance as running, or Infinity. */
  shownAt({ container, sightings }: Instance): number {
    const id = sightings[0]?.containerId;
    const shown = this.states.find(({ state }) => {
      const status = statusIn(state, container.name);
      return id && status?.state?.running && status.containerID?.endsWith(id);
    });
    return shown?.at ?? Infinity;
  }

  /** Whether the kubelet or the runtime, or one of the two, was away at any time between two moments. */
  hadFault(from: number, to: number, of?: "kubelet" | "runtime"): boolean {
    return this.history.acts.some(({ at, endedAt, step }) => {
      const fault = faultOf(step);
      return (fault === "kubelet" || fault === "runtime") && fault === (of ?? fault) && at <= to && endedAt >= from;
    });
  }

  /** When the kubelet last went away before a moment. */
  kubeletLeftBefore(moment: number): number | undefined {
    return this.history.acts.findLast(({ at, step }) => faultOf(step) === "kubelet" && at < moment)?.at;
  }

  ranAt(name: string, moment: number): boolean {
    return this.instancesOf(name).some(({ startedAt, deadBy = Infinity }) => startedAt < moment && moment < deadBy);
  }

  /** Whether the node was rebooting at a moment, or about to. */
  wasRebooting(moment: number): boolean {
    return this.history.acts.some(
      ({ at, endedAt, step }) =>
        step.do === "reboot the node" && at - FIRST_LINE_SECONDS <= moment && moment <= endedAt,
    );
  }

  /** A start whose caller dies is cancelled. The runtime then kills the process, and records a failure even if it has ended. */
  wasStartCancelled({ container, startedAt }: Instance): boolean {
    const hasFailed = this.states.some(({ state, at }) => {
      const status = statusIn(state, container.name);
      return at > startedAt && [status?.state, status?.lastState].some((it) => it?.terminated?.reason === "StartError");
    });
    return hasFailed && this.hadFault(startedAt - FIRST_LINE_SECONDS, startedAt + FIRST_LINE_SECONDS);
  }

  /** Whether a fault has cancelled a container's start by a moment, perhaps before its first line. */
  hasFailedToStart(name: string, by: number): boolean {
    return this.states.some(({ state }) => {
      const { reason, finishedAt = "" } = statusIn(state, name)?.state?.terminated ?? {};
      const at = Date.parse(finishedAt) / 1000;
      return reason === "StartError" && at <= by && this.hadFault(at - FIRST_LINE_SECONDS, at + FIRST_LINE_SECONDS);
    });
  }

  /** Whether a step ended the instance, or gave the kubelet a reason to stop it alone. */
  hasOwnEnd(instance: Instance): boolean {
    const { id, container, startedAt, deadBy = Infinity } = instance;
    return (
      this.wasStartCancelled(instance) ||
      this.acts("end", "fail the liveness probe").some((act) => act.instance === id) ||
      this.acts("lose the sandbox").some(({ at, endedAt }) => startedAt < endedAt && at < deadBy) ||
      (container.lifecycle?.postStart !== undefined && timeOf(instance, "postStart passes") === Infinity) ||
      (container.livenessProbe !== undefined &&
        timeOf(instance, "liveness probe passes") === Infinity &&
        (!container.startupProbe || timeOf(instance, "startup probe passes") < Infinity))
    );
  }
}

export function livesIn(history: History): Life[] {
  return history.acts.flatMap((act) => (act.step.do === "create" ? new Life(history, act, act.step.plan) : []));
}
