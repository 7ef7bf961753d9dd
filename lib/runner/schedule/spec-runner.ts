import { shortHash } from "../../base/text.js";
import { overriddenFields } from "../../config/user-settings.js";
import { innermost, resolveRequirements } from "../../sdk/declare/requirements.js";
import type { StagedSide, StagedSides } from "../../sdk/handles/sides.js";
import { KubernetesVersion } from "../../model/version.js";
import { layerSettings } from "../../kubelet/settings.js";
import type { Access } from "../../model/access.js";
import type { Inputs, Mutation } from "../../model/mutation.js";
import type { CaseResult, Problem } from "../../model/results.js";
import type { RunContext } from "../context.js";
import type { PlannedSpec } from "../plan/plan.js";
import { Attempts } from "./attempts.js";
import type { ClusterLanes, Order, OrderResult, TargetRules } from "./cluster-lanes.js";
import { BugRules, bugsThatMustFail, entryFor, type KnownBug } from "./known-bugs.js";
import type { Subject } from "./mutator.js";
import { sharesNode } from "./sizing.js";

/** The kubelet's own clocks are about this much slower than the fast ones. */
const REAL_TIME_FACTOR = 10;
const SURFACE = { estimate: 25, timeout: 180 };

/** Each side gets the settings that the spec has for its release. */
function sidesFor({ declared }: PlannedSpec, sides: StagedSides): StagedSides {
  const withSettings = (side: StagedSide): StagedSide => {
    const { settings } = resolveRequirements(declared.requirements, KubernetesVersion.of(side.version));
    return { ...side, settings: layerSettings(side.settings, settings) };
  };
  return { ...sides, baseline: withSettings(sides.baseline), candidate: withSettings(sides.candidate) };
}

/** Makes attempts at the specs of one cluster until each has an outcome or the run stops, and settles their results. */
export class SpecRunner {
  private readonly context: RunContext;
  private readonly lanes: ClusterLanes;
  private readonly rules: TargetRules;
  private readonly bugs: BugRules;
  /** The attempts that passed, by their tickets. */
  private readonly passes: Map<number, { spec: PlannedSpec; attempts: Attempts }> = new Map();
  private readonly subjects: Subject[] = [];

  constructor(context: RunContext, lanes: ClusterLanes) {
    this.context = context;
    this.lanes = lanes;
    this.rules = lanes.rules;
    this.bugs = new BugRules(context.options, this.rules);
  }

  /** With `surfaceAccess`, it also records the kubelet's surface. */
  async run(specs: PlannedSpec[], surfaceAccess: Access | undefined): Promise<void> {
    await Promise.all([surfaceAccess && this.recordSurface(surfaceAccess), ...specs.map((spec) => this.runSpec(spec))]);
    await this.context.options.mutator?.(this.subjects);
    await this.lanes.close();
    for (const [ticket, problem] of this.lanes.lateErrors) {
      const { spec, attempts } = this.passes.get(ticket) ?? {};
      const charged = attempts?.all.at(-1);
      if (!spec || !attempts || !charged) continue;
      charged.result = { ...charged.result, outcome: "error", problem };
      this.settle(spec, attempts);
    }
  }

  private async recordSurface(access: Access): Promise<void> {
    const { emit, signal, warn } = this.context;
    const { target, baseSettings } = this.rules;
    const result = await this.lanes.perform({
      kind: { type: "surface" },
      place: access === "exclusive" ? "own" : "shared",
      settings: layerSettings(baseSettings),
      estimate: SURFACE.estimate,
      begin: () => ({
        task: { type: "surface" },
        access,
        needs: {},
        timeoutSeconds: this.stretched(SURFACE.timeout),
        evidencePath: `artifacts/${target}/surface`,
      }),
      isClean: ({ surface }) => surface !== undefined,
    });
    if (result?.surface) emit({ type: "target-updated", target: { id: target, surface: result.surface } });
    else if (result && !signal.aborted) warn(`the kubelet's surface was not recorded: ${result.problem?.message}`);
  }

  private async runSpec(spec: PlannedSpec): Promise<void> {
    const { options, results, signal } = this.context;
    const attempts = new Attempts({ retries: options.retries, excusesKnownBugs: !options.kubelet });
    const order = this.orderOf(spec, attempts, options.mutator && {});
    do {
      const performed = await this.withRoom(order);
      if (!performed) break;
      const { breaches = [], ticket, inputs, unredactedChecks, ...ending } = performed;
      const result: CaseResult = { ...spec.case, ...ending };
      attempts.all.push({ result, bug: this.bugLike(spec, result, unredactedChecks) });
      for (const breach of breaches) results.addBreach(spec, breach, this.bugs);
      if (result.outcome === "passed" && ticket !== undefined) this.passes.set(ticket, { spec, attempts });
      if (result.outcome === "passed" && inputs) this.subjects.push(this.subjectOf(spec, inputs, result.seconds));
      // No retry finds a node where there is none.
      if (!result.startedAt) break;
    } while (attempts.wantsAnother() && !signal.aborted);
    if (attempts.all.at(-1)?.result.outcome === "passed") this.warnOfStaleBugs(spec);
    this.settle(spec, attempts);
  }

  /** The room that a spec has lacked may have been taken by the others, so it gets the node to itself once. */
  private async withRoom(order: Order): Promise<OrderResult | undefined> {
    const { kind } = order;
    const first = await this.lanes.perform(order);
    if (!first?.lackedRoom || this.lanes.isSerial || kind.type !== "spec" || kind.alone) return first;
    order.kind = { ...kind, alone: true };
    const second = await this.lanes.perform(order);
    return second ? { ...second, breaches: [...(first.breaches ?? []), ...(second.breaches ?? [])] } : first;
  }

  private subjectOf(spec: PlannedSpec, inputs: Inputs, seconds: number): Subject {
    const attempt: Subject["attempt"] = async (mutation) => {
      const attempts = new Attempts({ retries: 0, excusesKnownBugs: false });
      const result = await this.lanes.perform(this.orderOf(spec, attempts, mutation));
      return this.context.signal.aborted ? undefined : result;
    };
    return { title: spec.case.title, seconds, inputs, attempt };
  }

  private orderOf(spec: PlannedSpec, attempts: Attempts, mutation: Mutation | undefined): Order {
    const { target, baseSettings } = this.rules;
    const { access, needs, timeout, estimate, alone, early, labels, settings } = spec.requirements;
    const sides = this.rules.sides && sidesFor(spec, this.rules.sides);
    const isMutant = Object.keys(mutation ?? {}).length > 0;
    const evidence = isMutant ? `mutant-${shortHash(mutation)}-${spec.case.id}` : spec.case.id;
    let begun = 0;
    return {
      kind: { type: "spec", alone, early, isDisruptive: labels.includes("Disruptive") },
      place: sharesNode(spec) && !mutation?.kubelet && !mutation?.cri ? "shared" : "own",
      settings: sides?.baseline.settings ?? layerSettings(baseSettings, settings),
      estimate,
      begin: (lane) => {
        if (!isMutant) this.context.emit({ type: "case-started", case: spec.case, lane });
        return {
          task: { type: "spec", title: spec.declared.title, mutation },
          sides,
          access,
          needs,
          timeoutSeconds: this.stretched(timeout),
          evidencePath: `artifacts/${target}/${evidence}${++begun > 1 ? `-attempt-${begun}` : ""}`,
        };
      },
      // A bug that this release always shows is no doing of starvation.
      isClean: (result) =>
        ["passed", "skipped"].includes(result.outcome) ||
        attempts.isKnown({ bug: this.bugLike(spec, { ...spec.case, ...result, seconds: 0 }, result.unredactedChecks) }),
    };
  }

  private bugLike({ declared }: PlannedSpec, result: CaseResult, checks: Problem["checks"]): KnownBug | undefined {
    const match = (it: CaseResult): KnownBug | undefined =>
      this.bugs.match(it, declared.title, innermost(declared.requirements, "formerTitle"));
    // An entry that a report has printed is redacted too.
    return match(result) ?? match({ ...result, problem: result.problem && { ...result.problem, checks } });
  }

  private stretched(timeout: number): number {
    return timeout * (this.context.options.realTime ? REAL_TIME_FACTOR : 1);
  }

  private warnOfStaleBugs(spec: PlannedSpec): void {
    const { options, warn } = this.context;
    // A distribution's kubelet may have the fix under an earlier version's name.
    const expected = options.kubelet || options.existing ? this.bugs.named : this.bugs.all;
    for (const { link } of bugsThatMustFail(expected, spec.declared.title))
      warn(`the known bug ${link} is stale: "${spec.case.title}" passed on ${spec.case.target}`);
  }

  private settle(spec: PlannedSpec, attempts: Attempts): void {
    const result = attempts.result();
    if (!result) return;
    const overridden = overriddenFields(this.context.userFields, spec.requirements.settings.kubelet ?? {});
    if (overridden.length > 0)
      result.notes = [`The spec overrides your ${overridden.join(", ")}.`, ...(result.notes ?? [])];
    if (result.outcome === "failed") result.knownBugEntry = entryFor(result, spec.declared.title, this.rules.version);
    this.context.results.settle(spec, result);
  }
}
