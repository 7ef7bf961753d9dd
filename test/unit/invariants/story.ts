// Writes the history of one scenario by hand. Times are seconds.
import type { Act, Entry, History, LiveInstance, Trace, WatchedPod } from "../../../lib/invariants/history.js";
import type { ContainerStatus, Pod } from "../../../lib/kube/objects.js";
import type { PodPlan, Step } from "../../../lib/model/scenario.js";
import { manifestOf } from "../../../lib/sdk/scenario/manifest.js";

const END = 300;

interface Run {
  pod: string;
  container: string;
  from: number;
  to: number;
  seen: Partial<LiveInstance>;
}

export const running = (more: object = {}) => ({ state: { running: {} }, ready: true, started: true, ...more });
export const waiting = (reason = "ContainerCreating") => ({ state: { waiting: { reason } } });
export const exited = (exitCode: number, message?: string) => ({ state: { terminated: { exitCode, message } } });
export const conditions = (...types: string[]) => ({ conditions: types.map((type) => ({ type, status: "True" })) });

export class Story {
  traces: Trace[] = [];
  private pod = "";
  private manifest: Pod = {};
  private readonly acts: Act[] = [];
  private readonly journal: Entry[] = [];
  private readonly pods: WatchedPod[] = [];
  private readonly runs: Run[] = [];
  private readonly log: History["kubeletLog"] = [];

  /** What follows is about this pod. */
  create(at: number, plan: Partial<PodPlan>, key = "a") {
    const whole = { apps: [{ name: "app" }], ...plan };
    const setting = { name: "pod", namespace: "test", key, stage: "", source: "", allocatableMemory: 2 ** 33 };
    this.pod = key;
    this.manifest = manifestOf(whole, { ...setting, profileOf: () => undefined });
    this.pods.push({ states: [] });
    return this.act(at, { do: "create", plan: whole }, { manifest: this.manifest });
  }

  act(at: number, action: object, more: Partial<Act> = {}) {
    const step = { pod: this.pod, ...action } as Step;
    const instance = "container" in step ? String(this.runOf(step.container).from) : undefined;
    this.acts.push({ at, endedAt: at + 1, step, pod: this.pod, instance, ...more });
    return this;
  }

  start(at: number, container: string, { sandbox = "first", files = this.runs.length, ...seen } = {}) {
    this.runs.push({ pod: this.pod, container, from: at, to: Infinity, seen });
    return this.say(at, container, `starts ${sandbox} uid-${this.pod} ${files}`);
  }

  say(at: number, container: string, words: string, hasData = true) {
    this.journal.push({ at, pod: this.pod, container, instance: String(this.runOf(container).from), hasData, words });
    return this;
  }

  /** Without a code it is killed. */
  end(at: number, container: string, code?: number) {
    this.runOf(container).to = at;
    return code === undefined ? this : this.say(at, container, `exits ${code}`);
  }

  show(
    at: number,
    phase: string,
    containers: Record<string, object> = {},
    more: object = {},
    spec = this.manifest.spec,
  ) {
    const statuses = (list = spec!.containers) =>
      list
        .filter(({ name }) => name in containers)
        .map(({ name }) => {
          const containerID = `containerd://id-${this.runs.findLast((run) => run.container === name)?.from}`;
          return { name, ready: false, restartCount: 0, containerID, ...containers[name] } as ContainerStatus;
        });
    const status = {
      phase,
      containerStatuses: statuses(),
      initContainerStatuses: statuses(spec!.initContainers ?? []),
      ...more,
    };
    const metadata = { ...this.manifest.metadata, uid: `uid-${this.pod}` };
    this.pods.at(-1)!.states.push({ at, state: { metadata, spec, status } });
    return this;
  }

  gone(at: number) {
    this.pods.at(-1)!.goneAt = at;
    return this;
  }

  logs(at: number, state: string) {
    this.log.push({ at, state });
    return this;
  }

  get spec() {
    return structuredClone(this.manifest.spec!);
  }

  history(until = END): History {
    const looks = Array.from({ length: until }, (_, second) => ({
      at: second + 0.5,
      endedAt: second + 0.6,
      traces: this.traces,
      instances: this.runs
        .filter(({ from, to }) => from < second + 0.5 && second + 0.6 < to)
        .map(({ from, seen }) => ({
          instance: String(from),
          containerId: `id-${from}`,
          hasData: true,
          source: "0",
          ...seen,
        })),
    }));
    return {
      version: "1.34.3",
      allocatable: { cpu: 2000, memory: 2 ** 33 },
      patience: 45,
      acts: this.acts,
      blocks: [],
      pods: this.pods.filter(({ states }) => states.length > 0),
      nodeReady: [{ at: 0, state: "True" }],
      journal: this.journal,
      looks,
      kubeletLog: this.log,
      endsAtRest: true,
    };
  }

  private runOf(container: string) {
    return this.runs.findLast((run) => run.pod === this.pod && run.container === container)!;
  }
}
