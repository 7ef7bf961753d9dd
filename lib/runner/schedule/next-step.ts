// The one place that decides what runs next, for `run` and `explore` alike. It is pure, and tested in simulation.
import { hasRoom } from "./admission.js";
import type { BootJob, ClusterState, Job, NodeJob, NodeState, Situation, Step } from "./jobs.js";
import { chooseOwn, chooseShared } from "./order.js";

/** A job's load shows in the measures after this long. */
const UNSEEN_SECONDS = 1.5;

function isOnANode(job: Job): job is NodeJob {
  return job.type !== "boot";
}

function isAlone(job: NodeJob): boolean {
  return job.type === "spec" && job.alone;
}

function runningOn({ nodes }: ClusterState): NodeJob[] {
  return nodes.flatMap(({ running }) => running);
}

/** Boots, and nodes that change their role, are work too. */
export function workOn(cluster: ClusterState): number {
  const changing = cluster.nodes.filter(({ role }) => role === "changing");
  return runningOn(cluster).length + changing.length + Number(cluster.phase === "booting");
}

function hopeless({ now, waiting, clusters, calmPatience }: Situation): Step | undefined {
  for (const cluster of clusters) {
    const nodes = cluster.nodes.filter(({ role }) => role !== "broken");
    const isDead = nodes.every(({ silentSeconds }) => silentSeconds > calmPatience);
    const calmAt = Math.max(...nodes.map((node) => node.calmAt));
    const job = waiting
      .filter(isOnANode)
      .find(
        (it) => it.cluster === cluster && (isDead || now - Math.max(it.starved?.since ?? now, calmAt) > calmPatience),
      );
    if (job) return { do: "give up", job, forLackOf: nodes.length === 0 ? "nodes" : "calm" };
  }
  return undefined;
}

function nextBoot({ waiting, clusters, roomForNodes }: Situation): Step | undefined {
  if (clusters.some(({ phase }) => phase === "booting")) return undefined;
  const taken = clusters.reduce((sum, { size }) => sum + size, 0);
  const fits = ({ cluster }: BootJob): boolean =>
    clusters.length === 0 ||
    (taken + cluster.size <= roomForNodes && (cluster.isSmall || clusters.every(({ isSmall }) => isSmall)));
  const job = waiting.filter((each) => each.type === "boot").find(fits);
  return job && { do: "boot", job };
}

function nextOn(cluster: ClusterState, jobs: NodeJob[], now: number): Step | undefined {
  const running = runningOn(cluster);
  if (workOn(cluster) >= cluster.lanes) return undefined;
  const [own, sharing] = [jobs.filter(({ place }) => place === "own"), jobs.filter(({ place }) => place === "shared")];
  const isCalm = (node: NodeState): boolean => node.calmAt === now;
  const fitFor = (node: NodeState, candidates: NodeJob[]): NodeJob[] =>
    candidates.filter(({ starved }) => !starved || isCalm(node));
  const nodes = cluster.nodes
    .filter(({ silentSeconds }) => silentSeconds === 0)
    .sort((a, b) => Number(isCalm(b)) - Number(isCalm(a)) || a.running.length - b.running.length);
  const idle = nodes.filter(({ role, running }) => role === "own" && running.length === 0);
  const shared = nodes.filter(({ role }) => role === "shared");
  const changing = cluster.nodes.filter(({ role }) => role === "changing").length;
  const lent = cluster.nodes.filter(({ role }) => role === "shared").length + changing;

  const startShared = (): Step | undefined => {
    for (const node of shared.filter(({ running }) => running.length < cluster.lanesOnANode)) {
      const job = chooseShared(fitFor(node, sharing), running);
      if (job) return { do: "start", job, node };
    }
    return undefined;
  };
  const startOwn = (): Step | undefined => {
    const starts = idle.flatMap((node) => {
      const job = chooseOwn(fitFor(node, own), node, cluster.nodes);
      return job ? [{ do: "start", job, node } as const] : [];
    });
    return starts.find(({ job, node }) => job.key === node.key && isCalm(node)) ?? starts[0];
  };
  const lend = (): Step | undefined => {
    const node = idle.find((each) => fitFor(each, sharing).length > 0);
    return node && { do: "lend", cluster, node };
  };
  const reclaim = (): Step | undefined => {
    const isSpare = (node: NodeState): boolean => fitFor(node, sharing).length === 0 && fitFor(node, own).length > 0;
    const node = shared.find((each) => each.running.length === 0 && isSpare(each));
    return node && { do: "reclaim", cluster, node };
  };
  const isLoanDue = lent < Math.min(cluster.sharedNodes, Math.ceil(sharing.length / cluster.lanesOnANode));
  // A node of its own is the scarcer thing, so its jobs have the first claim to the host.
  return (
    (isLoanDue ? lend() : undefined) ?? startOwn() ?? startShared() ?? reclaim() ?? (changing ? undefined : lend())
  );
}

export function nextStep(situation: Situation): Step | undefined {
  const { now, waiting, clusters, pressure, admittedAt } = situation;
  for (const cluster of clusters) {
    const node = cluster.nodes.find(({ role, running }) => role === "failing" && running.length === 0);
    if (node) return { do: "reclaim", cluster, node };
  }
  const ending = hopeless(situation);
  const running = clusters.flatMap(runningOn);
  if (ending || running.some(isAlone)) return ending;

  const jobs = waiting.filter(isOnANode);
  const work = clusters.reduce((sum, cluster) => sum + workOn(cluster), 0);
  const unseen = admittedAt.filter((at) => at > now - UNSEEN_SECONDS).length;
  const quietSeconds = now - (admittedAt.at(-1) ?? -Infinity);
  const starvedAttempts = [...jobs, ...running].reduce((most, job) => Math.max(most, job.starved?.attempts ?? 0), 0);
  const isBooting = clusters.some(({ phase }) => phase === "booting");
  const demand = {
    running: work,
    unseen: Math.min(unseen, work),
    quietSeconds,
    isBooting,
    hasRerun: starvedAttempts > 0,
  };
  if (!hasRoom(pressure, demand)) return undefined;

  // From its third attempt on, a job has the host to itself, but for what has already begun.
  const isRoomForAny = starvedAttempts < 2 || work === 0;
  const sociable = jobs.filter((job) => !isAlone(job) && (isRoomForAny || job.starved));
  // Even the removal of another cluster would disturb a job that counts the whole host.
  const candidates = sociable.length === 0 && work === 0 && clusters.length === 1 ? jobs : sociable;
  // A small cluster has few nodes, which must not wait behind the many jobs of a large one.
  const smallFirst = clusters.toSorted((a, b) => a.size - b.size);
  return smallFirst.reduce(
    (step: Step | undefined, cluster) => {
      const own = candidates.filter((job) => job.cluster === cluster);
      return step ?? nextOn(cluster, own, now);
    },
    isRoomForAny ? nextBoot(situation) : undefined,
  );
}
