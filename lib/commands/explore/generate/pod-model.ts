import { containersOf, type Action, type Aim, type ContainerPlan, type PodPlan } from "../../../model/scenario.js";
import type { Abilities } from "./abilities.js";
import type { Weighted } from "./dice.js";

const keyOf = ({ moment, container }: Aim): string => `${moment} ${container}`;

/**
 * What a correct kubelet will probably have made of a pod, so that steps are aimed at moments that can come. It is only
 * a guess: the invariants judge by what the witnesses saw.
 */
export class PodModel {
  readonly plan: PodPlan;
  isDeleted = false;
  isGone = false;
  hasSource: boolean;
  private readonly abilities: Abilities;
  /** The moments that are still to come before it runs, in order. */
  private ahead: Aim[] = [];
  private readonly exits: Map<string, number> = new Map();
  private readonly finished: Set<string> = new Set();
  private isDoomed: boolean;
  private isBlocked: boolean;

  constructor(plan: PodPlan, abilities: Abilities) {
    this.plan = plan;
    this.abilities = abilities;
    this.hasSource = plan.volume !== "missing";
    this.isBlocked = !this.hasSource;
    const all = containersOf(plan);
    const isNever = plan.restartPolicy === "Never";
    const fatal = isNever ? (plan.init?.findIndex(({ sidecar, failures }) => !sidecar && failures) ?? -1) : -1;
    this.isDoomed = plan.memory === "too much" || fatal >= 0;
    for (const { name, finishes, failures, postStart } of plan.apps)
      if (finishes ?? (isNever && (failures ?? postStart === "fails once"))) this.finished.add(name);
    if (plan.memory !== "too much")
      this.ahead = (fatal < 0 ? all : all.slice(0, fatal + 1)).flatMap((it) => this.startOf(it));
  }

  get isOver(): boolean {
    return this.isDoomed || this.plan.apps.every(({ name }) => this.finished.has(name));
  }

  /** The containers that have begun and may still run. */
  get alive(): ContainerPlan[] {
    if (this.isBlocked || this.isGone || (this.isOver && this.ahead.length === 0)) return [];
    const all = containersOf(this.plan);
    const next = this.exits.size > 0 ? -1 : all.findIndex(({ name }) => name === this.ahead[0]?.container);
    return all.filter((it, index) => {
      const isBrief = this.isInit(it) || this.finished.has(it.name);
      if (index === next) return this.ahead[0]?.moment !== "creation";
      return !isBrief && (next < 0 || index < next);
    });
  }

  aims(): Weighted<Aim> {
    if (this.isGone) return [[1, { moment: "gone" }]];
    if (this.isDeleted) return [[2, { moment: "gone" }], ...this.alive.flatMap((it) => this.stopOf(it))];
    if (this.isBlocked && !this.isDoomed) return [[1, { moment: "volume" }]];
    const early = this.ahead.map((aim): [number, Aim] => [aim.moment === "init" ? 5 : 2, aim]);
    return [
      ...early,
      [!this.isOver && 6, { moment: "running" }],
      [(this.isOver || this.plan.deadline) && 5, { moment: "finished" }],
    ];
  }

  reach(aim: Aim): void {
    if (aim.moment === "gone") this.isGone = true;
    if (aim.moment === "finished") this.isDoomed = true;
    if (aim.moment === "running" || aim.moment === "finished") this.ahead = [];
    else this.ahead = this.ahead.slice(Math.max(0, this.ahead.map(keyOf).indexOf(keyOf(aim))));
  }

  apply(action: Action): void {
    const { plan } = this;
    if (action.do === "delete") this.isDeleted = true;
    if (action.do === "edit the source") [this.hasSource, this.isBlocked] = [true, false];
    if (action.do === "delete the source") this.hasSource = false;
    if (action.do === "restore the manifest") this.isDeleted = this.isGone = false;
    if (action.do === "lose the sandbox" && plan.restartPolicy === "Never") [this.isDoomed, this.ahead] = [true, []];
    else if (action.do === "lose the sandbox" || action.do === "restore the manifest") {
      this.exits.clear();
      this.ahead = this.isOver
        ? []
        : containersOf(plan).flatMap((it) =>
            this.finished.has(it.name) ? [] : this.startOf({ ...it, failures: undefined }),
          );
    }
    if (action.do === "end") this.end(action.container, action.how === "with 0");
    if (action.do === "fail the liveness probe") this.end(action.container, false);
  }

  private end(name: string, hasSucceeded: boolean): void {
    const { plan, exits } = this;
    const container = containersOf(plan).find((it) => it.name === name)!;
    if (this.isInit(container)) {
      this.isDoomed ||= plan.restartPolicy === "Never" && !hasSucceeded;
      this.ahead = this.isDoomed ? [] : this.ahead.filter((aim) => aim.container !== name);
    } else if (!container.sidecar && (plan.restartPolicy === "Never" || (plan.restartPolicy && hasSucceeded)))
      this.finished.add(name);
    else if (this.ahead.length === 0) {
      exits.set(name, (exits.get(name) ?? container.failures ?? 0) + 1);
      const backOff: Aim[] = exits.get(name)! > 1 ? [{ moment: "back-off", container: name }] : [];
      this.ahead = [...backOff, ...this.startOf({ ...container, failures: undefined })];
    }
  }

  private isInit(container: ContainerPlan): boolean {
    return !container.sidecar && (this.plan.init ?? []).some(({ name }) => name === container.name);
  }

  private startOf(container: ContainerPlan): Aim[] {
    const { name, failures, postStart, startupProbe, sidecar } = container;
    const restarts = sidecar ?? this.plan.restartPolicy !== "Never";
    const moments = [
      this.abilities.seccompProfiles && "creation",
      this.isInit(container) && "init",
      failures === 2 && restarts && "back-off",
      postStart && !failures && "postStart",
      startupProbe && !this.finished.has(name) && "startup",
    ] as const;
    return moments.flatMap((moment) => (moment ? { moment, container: name } : []));
  }

  private stopOf({ name, preStop }: ContainerPlan): Weighted<Aim> {
    return [
      [preStop && 4, { moment: "preStop", container: name }],
      [!this.plan.shortGrace && 4, { moment: "grace", container: name }],
    ];
  }
}
