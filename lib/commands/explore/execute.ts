import { InputError, messageOf } from "../../base/errors.js";
import { Queue } from "../../runner/schedule/queue.js";
import { shortHash } from "../../base/text.js";
import { userFields } from "../../config/user-settings.js";
import type { CaseResult, Run } from "../../model/results.js";
import { countsAsFailure } from "../../model/verdict.js";
import { bootObstacle } from "../../providers/kind/engine/capabilities.js";
import type { KindTarget } from "../../providers/kind/target.js";
import type { Reporter } from "../../report/record/reporter.js";
import { plural } from "../../report/view/text.js";
import { ENGINE_STEP, obtainNodeImage, onEngine, type KindContext } from "../run/kind-steps.js";
import { LifeCycle } from "../../runner/life-cycle.js";
import type { RunOptions } from "../../runner/options.js";
import { breachCase } from "../../runner/schedule/breaches.js";
import { BugRules } from "../../runner/schedule/known-bugs.js";
import { SpecResults } from "../../runner/schedule/spec-results.js";
import { runSession, type Session } from "../../runner/session.js";
import { configHashes, recordOf } from "../run/execute.js";
import { runKindCluster, type ClusterPlan } from "../run/kind-cluster.js";
import { settableGates } from "../run/kind-gates.js";
import { lanesFor } from "../run/kind-targets.js";
import { findingResult, searchCase, searchResult, unbrokenResults } from "./cases.js";
import { Explorer } from "./explorer.js";
import type { Finding } from "./finding.js";
import { abilitiesOf } from "./generate/abilities.js";
import { Scenarios } from "./generate/scenario.js";
import { scenarioLanes } from "./lanes.js";

export interface Exploration {
  targets: KindTarget[];
  /** For each target. */
  minutes: number;
  seed: string;
  warnings: string[];
}

type Visitor = Pick<ClusterPlan, "work" | "isWrong">;

const MINUTE_MS = 60_000;

function progressOf({ tally }: Explorer, minutes: number, began: number): string {
  const left = Math.round(minutes - (Date.now() - began) / MINUTE_MS);
  const rest = left > 0 ? `about ${left} min left` : "waiting for the last rounds and replays";
  return `${plural(tally.scenarios, "scenario")} played, ${rest}`;
}

function visitorOf(
  context: KindContext,
  { minutes, seed }: Exploration,
  gates: Record<string, boolean>,
  settle: (result: CaseResult) => void,
): Visitor {
  const { options, say } = context;
  let isWrong = false;
  return {
    isWrong: () => isWrong,
    async work(clusterLanes): Promise<void> {
      const { rules } = clusterLanes;
      const { target, version } = rules;
      const where = { target, bugs: new BugRules(options, rules) };
      const report = async (finding: Finding): Promise<CaseResult> => {
        const result = await findingResult(context, finding, where);
        settle(result);
        return result;
      };
      const lanes = scenarioLanes(context, clusterLanes);
      const scenarios = new Scenarios(seed, abilitiesOf(version, gates, context));
      const began = Date.now();
      const explorer = new Explorer(lanes, {
        minutes,
        generate: (index) => scenarios.round(index),
        isNews: (breach) => options.strict || breachCase(breach, [], where).outcome === "failed",
        onFinding: async (finding) => void (await report(finding)),
      });
      say(`exploring ${target} for ${minutes} min on ${lanes.count} lanes, with --seed ${seed}`);
      const tell = (): void => context.emit({ type: "activity", text: progressOf(explorer, minutes, began) });
      const timer = setInterval(tell, MINUTE_MS);
      await explorer.run().finally(() => clearInterval(timer));
      context.emit({ type: "activity", text: "" });
      const found = await Promise.all([...explorer.findings.values()].map(report));
      isWrong = found.some((result) => countsAsFailure(result, options.strict));
      unbrokenResults(target, explorer).forEach(settle);
      const search = searchResult(target, explorer, { seed, pairs: scenarios.pairs }, (Date.now() - began) / 1000);
      if (!context.signal.aborted) settle(search);
      const reached = [...explorer.tally.moments].map(([moment, { reached }]) => `${moment} ${reached}`);
      say(`${search.notes?.[0]} The moments that they reached: ${reached.join(", ") || "none"}.`);
    },
  };
}

async function exploreTarget(
  context: KindContext,
  target: KindTarget,
  visit: (gates: Record<string, boolean>) => Visitor,
): Promise<void> {
  const obstacle = bootObstacle(target.version, context.facts);
  if (obstacle) throw obstacle;
  const image = await obtainNodeImage(new LifeCycle(context, target.id), context, target);
  // A round has the pods of several specs, and lasts too long for the host's pressure at its start to tell much.
  const workers = context.options.lanes ?? Math.ceil((await lanesFor(context, image)) / 2);
  await runKindCluster(context, new Queue(() => context.signal.aborted), {
    ...{ target, image, number: 1, clusterGates: {}, hasRegistry: false },
    ...{ workers, lanes: workers, sharedNodes: 0, isSmall: false },
    ...visit(await settableGates(context, image, target)),
  });
}

/** Explores each target in turn, and closes the reporter however that ends. */
export function executeExploration(
  exploration: Exploration,
  options: RunOptions,
  reporter: Reporter,
  signal: AbortSignal,
): Promise<Run> {
  const { targets, seed, minutes, warnings } = exploration;
  const open = new Set(targets.map(({ id }) => id));
  const settle = (result: CaseResult): void => {
    if (result.id === searchCase(result.target).id) open.delete(result.target);
    reporter.emit({ type: "case-finished", result });
  };
  const giveUp = (target: string, error: unknown): void => {
    const problem = { message: `the search did not end: ${messageOf(error).split("\n")[0]}` };
    const ending = signal.aborted
      ? ({ outcome: "skipped", skippedFor: "stopped" } as const)
      : ({ outcome: "error" } as const);
    if (open.has(target)) settle({ ...searchCase(target), seconds: 0, problem, ...ending });
  };
  const work = (session: Session): Promise<void> => {
    warnings.forEach(session.warn);
    const base = {
      ...session,
      options,
      results: new SpecResults(session.emit, options),
      userFields: userFields(options),
    };
    return onEngine(base, options.mirror, async (context) => {
      for (const target of targets) {
        signal.throwIfAborted();
        await exploreTarget(context, target, (gates) => visitorOf(context, exploration, gates, settle)).catch(
          (error: unknown) => {
            if (error instanceof InputError) throw error;
            giveUp(target.id, error);
          },
        );
      }
    });
  };
  const { args, strict } = options;
  const planHash = shortHash([[...open], seed, minutes]);
  return runSession(
    {
      header: { command: "explore", args, planHash, strict, configs: configHashes(options) },
      targets: targets.map((target) => recordOf(target, options)),
      planned: targets.map(({ id }) => searchCase(id)),
      fallbackStep: ENGINE_STEP,
      work,
      conclude: (_session, error) => [...open].forEach((target) => giveUp(target, signal.reason ?? error)),
    },
    reporter,
    signal,
  );
}
