// A host in simulated time, on which the scheduling step is tried. A job computes and waits in turns.
import { nextStep } from "../../../lib/runner/schedule/next-step.js";

const TICK = 0.25;
const TASKS_OF_A_BURST = 3;

export function cluster(workers: number, fields = {}) {
  const nodes = Array.from({ length: workers }, (_, index) => ({
    ...{ name: `worker${index + 1}`, role: "own", running: [], silentSeconds: 0, calmAt: -Infinity },
  }));
  return {
    phase: "up",
    size: workers + 1,
    isSmall: false,
    lanes: 16,
    lanesOnANode: 8,
    sharedNodes: 1,
    nodes,
    ...fields,
  };
}

/** It takes `cpu` seconds of the processor at its start, and then waits for `wait` seconds. */
export function spec(on, place: "own" | "shared", { cpu = 1.5, wait = 5, ...fields } = {}) {
  return { type: "spec", cluster: on, place, key: "", estimate: cpu + wait, cpu, wait, ...fields };
}

export function boot(of) {
  of.phase = "planned";
  return { type: "boot", cluster: of, cpu: 20, wait: 10 };
}

export function simulate(
  jobs,
  { cpus = 2, speed = 1, foreignTasks = 0, hasPulse = true, roomForNodes = 0, onTick = undefined } = {},
) {
  const planned = [...jobs];
  const clusters = [...new Set(jobs.map((job) => job.cluster))].filter(({ phase }) => phase === "up");
  const log = [];
  const admittedAt = [];
  const podStarts = [];
  const queues = [];
  let active = [];
  let [now, busy, mostAtOnce] = [0, 0, 0];
  for (; planned.length + active.length > 0; now += TICK) {
    if (now > 20_000) throw new Error(`${planned.length} jobs never got their turn`);
    for (const node of clusters.flatMap(({ nodes }) => nodes)) if (!node.isStarved) node.calmAt = now;
    onTick?.(now);
    const computing = active.filter(({ cpu }) => cpu > 0);
    const tasks = computing.length * TASKS_OF_A_BURST + foreignTasks;
    queues.push(tasks / cpus);
    const runQueue = queues.slice(-8).reduce((sum, queue) => sum + queue) / Math.min(8, queues.length);
    const lately = podStarts.filter(({ at }) => at > now - 15).map(({ seconds }) => seconds);
    const pressure = {
      host: hasPulse ? { cpus, runQueue, lag: runQueue / 200, cpuPressure: Math.min(1, runQueue / 2) } : undefined,
      podStartSeconds: lately.sort((a, b) => a - b)[lately.length >> 1],
    };
    for (;;) {
      const waiting = planned.filter((job) => job.type === "boot" || job.cluster.phase === "up");
      const step = nextStep({ now, waiting, clusters, roomForNodes, pressure, admittedAt, calmPatience: 180 });
      if (!step) break;
      const { job, node } = step;
      const entry = { ...step, at: now, beside: active.map((each) => each.entry) };
      log.push(entry);
      if (job) planned.splice(planned.indexOf(job), 1);
      if (step.do === "give up") continue;
      admittedAt.push(now);
      if (step.do === "boot") clusters.push(Object.assign(job.cluster, { phase: "booting" }));
      else if (step.do === "start") Object.assign(node, { key: job.key, running: [...node.running, job] });
      else node.role = "changing";
      active.push({ entry, cpu: job?.cpu ?? 1, wait: job?.wait ?? 1 });
    }
    mostAtOnce = Math.max(mostAtOnce, active.length);
    for (const work of active) {
      if (work.cpu <= 0) work.wait -= TICK;
      else {
        const share = Math.min(1, (cpus * TASKS_OF_A_BURST) / tasks || 1);
        busy += (share * TICK) / cpus;
        work.cpu -= share * TICK * speed;
        // A pod's start is the first third of the work.
        if (work.entry.do === "start" && !work.hasStarted && work.cpu <= (work.entry.job.cpu * 2) / 3)
          work.hasStarted = podStarts.push({ at: now, seconds: now + TICK - work.entry.at });
      }
    }
    for (const { entry } of active.filter(({ wait }) => wait <= 0)) {
      entry.endedAt = now;
      if (entry.do === "boot") entry.job.cluster.phase = "up";
      else if (entry.do === "start") entry.node.running = entry.node.running.filter((job) => job !== entry.job);
      else entry.node.role = entry.do === "lend" ? "shared" : "own";
    }
    active = active.filter(({ wait }) => wait > 0);
    const isDone = (each) =>
      ![...planned, ...active.map(({ entry }) => entry.job ?? entry)].some((it) => it.cluster === each);
    clusters.splice(0, Infinity, ...clusters.filter((each) => !isDone(each)));
  }
  const starts = podStarts.map(({ seconds }) => seconds).sort((a, b) => a - b);
  return {
    log,
    started: log.filter((step) => step.do === "start"),
    seconds: now,
    busyShare: busy / now,
    mostAtOnce,
    slowStart: starts[Math.floor(starts.length * 0.95)],
  };
}
