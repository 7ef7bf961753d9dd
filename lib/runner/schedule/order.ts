// Which of the jobs that could start on a node does.
import type { NodeJob, NodeState } from "./jobs.js";

/** A saved restart is worth more than exact order, until the end is so near that only its own duration counts. */
const SAME_KEY_BONUS_SECONDS = 15;
const RESTART_SECONDS = 2;
/** A job that takes longer than this mostly waits, and a shorter one mostly computes. */
const LONG_SECONDS = 10;

/** A rerun comes first, since the host is held back for as long as it waits. */
function best(all: NodeJob[], worth: (job: NodeJob) => number): NodeJob | undefined {
  const jobs = all.some(({ starved }) => starved) ? all.filter(({ starved }) => starved) : all;
  return jobs.length === 0 ? undefined : jobs.reduce((best, job) => (worth(job) > worth(best) ? job : best));
}

/** Whether the longest job may be put off without ending the run late, even if it takes twice its estimate. */
function hasSlack(waiting: NodeJob[], busyLanes: number): boolean {
  const secondsLeft = waiting.reduce((sum, { estimate }) => sum + estimate, 0) / (busyLanes + 1);
  return waiting.every(({ estimate }) => 2 * estimate < secondsLeft);
}

function replayOf(job: NodeJob): number | undefined {
  return job.type === "scenario" ? job.replay : undefined;
}

/** Replays get up to half of the nodes while the search goes on, and the finding that has had the fewest comes first. */
function chooseScenario(waiting: NodeJob[], running: NodeJob[], nodes: number): NodeJob | undefined {
  const isReplayDue = running.filter((job) => replayOf(job) !== undefined).length < nodes / 2;
  const fresh = waiting.find((job) => replayOf(job) === undefined);
  return fresh && !isReplayDue ? fresh : best(waiting, (job) => -(replayOf(job) ?? Infinity));
}

/** The longest, with a preference for the settings that the node's kubelet has, and then for those that none has. */
export function chooseOwn(waiting: NodeJob[], node: NodeState, nodes: NodeState[]): NodeJob | undefined {
  const running = nodes.flatMap((each) => each.running).filter(({ place }) => place === "own");
  if (waiting[0]?.type === "scenario") return chooseScenario(waiting, running, nodes.length);
  const bonus = hasSlack(waiting, running.length) ? SAME_KEY_BONUS_SECONDS : RESTART_SECONDS;
  const held = new Set(nodes.map(({ key }) => key));
  return best(waiting, ({ key, estimate }) => estimate + (key === node.key ? bonus : held.has(key) ? 0 : bonus / 2));
}

/** First those that read cAdvisor. Then long and short ones in equal numbers, which keeps the processor evenly busy. */
export function chooseShared(waiting: NodeJob[], running: NodeJob[]): NodeJob | undefined {
  const early = waiting.filter((job) => job.type === "surface" || (job.type === "spec" && job.early));
  const sharing = running.filter(({ place }) => place === "shared");
  const long = sharing.filter(({ estimate }) => estimate > LONG_SECONDS).length;
  const isShortDue = early.length === 0 && long > sharing.length - long && hasSlack(waiting, sharing.length);
  return best(early.length > 0 ? early : waiting, ({ estimate }) => (isShortDue ? -estimate : estimate));
}
